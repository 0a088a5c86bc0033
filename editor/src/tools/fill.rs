use limn_imaging::{Logits, Size};

use super::{Contact, Event, Gesture, Scene, Step};
use limn_imaging::region::Region;

/// The image is compared at no more than this many pixels a side, which also averages speckle and pores away.
const SIDE: u32 = 256;
/// How far from the seed's colour a click reaches, in 8-bit levels.
const TOLERANCE: f32 = 16.0;
const LEVELS_PER_SCREEN_PIXEL: f32 = 0.25;

/// Takes the area around a press that has a similar colour.
pub struct Fill {
    pub seed: Contact,
}

impl Gesture for Fill {
    fn handle(&mut self, event: Event, scene: &Scene) -> Step {
        let (Event::Press(contact) | Event::Drag(contact)) = event else { return scene.end_draft(event) };
        let (size, preview) = (scene.shown.size(), scene.preview.size());
        let Some((x, y)) = size.pixel_at(self.seed.at) else { return Step::Abandon };
        let grid = Size::new(preview.width.min(SIDE), preview.height.min(SIDE));
        let coarse = scene.preview.resized(grid);
        let cell = self.seed.at.stretched(size, grid);
        let seed = coarse.pixels()
            [((cell.y as u32).min(grid.height - 1) * grid.width + (cell.x as u32).min(grid.width - 1)) as usize];

        let tolerance = TOLERANCE + scene.on_screen(self.seed.at, contact.at) * LEVELS_PER_SCREEN_PIXEL;
        let likeness = |pixel: &[u8; 3]| {
            let squares = (0..3).map(|channel| f32::from(pixel[channel].abs_diff(seed[channel])).powi(2));
            tolerance - (squares.sum::<f32>() / 3.0).sqrt()
        };
        let scores: Vec<f32> = coarse.pixels().iter().map(likeness).collect();
        let similar = Logits::new(grid, 1, &scores).expect("there is a score for each cell").to_mask(size);
        let touched = Region::of(&similar, 1).islands().into_iter().find(|island| island.contains(x, y));
        Step::Draft(scene.with(self.seed.side, &Region::from_islands(size, touched)))
    }
}
