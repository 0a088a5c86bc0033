use limn_imaging::Size;

use limn_imaging::region::{Island, Region};

/// A change to the whole of the selected label.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    Smooth,
    Grow,
    Shrink,
    FillHoles,
    KeepLargest,
    RemoveSpecks,
    Clear,
}

impl Operation {
    pub(crate) fn apply(self, region: &Region, size: Size) -> Region {
        // Distances follow the image's size, so that a step looks the same on a thumbnail and on 24 megapixels.
        let share = |parts: u32| (size.width.max(size.height) / parts).max(1);
        match self {
            Self::Smooth => {
                let radius = share(120).max(2);
                // Closing fills notches, and opening then takes off spikes.
                region.grown(radius).shrunk(radius).shrunk(radius).grown(radius)
            }
            Self::Grow => region.grown(share(400)),
            Self::Shrink => region.shrunk(share(400)),
            Self::FillHoles => {
                let outside = region.complement().islands().into_iter().filter(|gap| gap.reaches_edge(size));
                Region::from_islands(size, outside).complement()
            }
            Self::KeepLargest => Region::from_islands(size, region.islands().into_iter().max_by_key(Island::area)),
            Self::RemoveSpecks => {
                let islands = region.islands();
                let largest = islands.iter().map(Island::area).max().unwrap_or_default();
                Region::from_islands(size, islands.into_iter().filter(|island| island.area() >= largest / 20))
            }
            Self::Clear => Region::empty(size),
        }
    }
}
