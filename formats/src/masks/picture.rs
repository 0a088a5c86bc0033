//! A mask that is a picture: white on black, label numbers, or a colour for each label.

use std::collections::BTreeSet;

use image::ImageFormat;

use super::align::Alignment;
use super::canvas::{Canvas, Identity};
use super::labelled::Labelled;
use super::{MaskError, Target};
use crate::identify::{Format, identify};
use crate::names::{Name, split_frame};
use crate::source::{ReadSeek, head};
use crate::{DecodeError, photo};

/// A picture with more shades than this, white among them, has been smoothed or compressed.
const MOST_SHADES: usize = 8;
const MOST_COLOURS: usize = 32;

/// A number is a label up to 255, and above that a colour with a 1 before it.
pub struct Picture(Labelled);

impl Picture {
    pub fn read(file: &mut dyn ReadSeek) -> Result<Self, DecodeError> {
        let is_jpeg = matches!(identify(&head(file)?)?, Format::Photo(ImageFormat::Jpeg, _));
        let image = photo::read(file)?;
        let mut colours = BTreeSet::new();
        for same in image.pixels().chunk_by(|a, b| a == b).filter(|same| same[0] != [0; 3]) {
            if colours.insert(same[0]) && colours.len() > 255 {
                break;
            }
        }
        let is_grey = colours.iter().all(|&[red, green, blue]| red == green && green == blue);
        let are_numbers = is_grey && !colours.contains(&[255; 3]);
        let is_soft = is_jpeg || !are_numbers && colours.len() > if is_grey { MOST_SHADES } else { MOST_COLOURS };

        let shade = |[red, green, blue]: [u8; 3]| red.max(green).max(blue);
        if is_soft || colours.len() > MOST_COLOURS {
            let pixels = image.pixels();
            let unclear = match is_soft {
                true => pixels.iter().filter(|&&pixel| (32..224).contains(&shade(pixel))).count(),
                false => pixels.array_windows().filter(|[a, b]| a != b).count(),
            };
            if unclear > pixels.len() / 4 {
                return Err(DecodeError::NotAMask("it has the many shades of an image"));
            }
        }
        let number = |pixel @ [red, green, blue]: [u8; 3]| {
            Ok(match pixel {
                _ if is_soft => (shade(pixel) >= 128).into(),
                _ if are_numbers || pixel == [0; 3] => red.into(),
                [255, 255, 255] if colours.len() == 1 => 1,
                _ => u32::from_be_bytes([1, red, green, blue]).into(),
            })
        };
        Labelled::new(image.size(), image.pixels(), number, &mut 0).map(Self)
    }

    pub fn draw(&self, name: &Name, target: Target, canvas: &mut Canvas) -> Result<(), MaskError> {
        let image = name.mask_hint().map_or(name.stem.clone(), |hint| hint.image);
        let frame = match split_frame(&image) {
            _ if target.layout.frames == 1 => 0,
            Some((_, frame)) => frame,
            None => target.frame,
        };
        canvas.cover(self.0.size, frame)?;
        let identity = |number: i64| {
            let [.., red, green, blue] = number.to_be_bytes();
            let is_colour = number > 255 && (red != green || green != blue);
            Identity { number, colour: is_colour.then_some([red, green, blue]), ..Identity::default() }
        };
        self.0.draw(Alignment::onto(frame), identity, canvas)
    }
}
