use crate::Label;

/// Okabe and Ito's colours, which stay apart under colour blindness; first those unlike skin.
const COLOURS: [[u8; 3]; 7] =
    [[86, 180, 233], [240, 228, 66], [0, 158, 115], [204, 121, 167], [230, 159, 0], [0, 114, 178], [213, 94, 0]];

/// A label's colour until the user chooses another.
pub fn default_colour(label: Label) -> [u8; 3] {
    COLOURS[usize::from(label.saturating_sub(1)) % COLOURS.len()]
}
