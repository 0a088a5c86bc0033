use limn_imaging::{ImagePoint, Size};
use rand::prelude::*;

pub type Colour = [f32; 3];

/// An image being worked on, with values from 0 to 1.
pub struct Picture {
    pub size: Size,
    pub pixels: Vec<Colour>,
}

pub fn mix(from: Colour, to: Colour, share: f32) -> Colour {
    std::array::from_fn(|channel| from[channel] + (to[channel] - from[channel]) * share)
}

impl Picture {
    pub fn filled(size: Size, colour: Colour) -> Self {
        Self { size, pixels: vec![colour; size.area()] }
    }

    pub fn bytes(&self) -> impl Iterator<Item = [u8; 3]> {
        self.pixels.iter().map(|pixel| pixel.map(|value| (value * 255.0 + 0.5) as u8))
    }

    /// The length in pixels of what would be one pixel at 256.
    pub fn unit(&self) -> f32 {
        self.size.width as f32 / 256.0
    }

    pub fn mean(&self) -> f32 {
        self.pixels.iter().map(|pixel| pixel[0] + pixel[1] + pixel[2]).sum::<f32>() / (3 * self.pixels.len()) as f32
    }

    pub fn anywhere(&self, random: &mut StdRng) -> ImagePoint {
        ImagePoint::new(
            random.random::<f32>() * self.size.width as f32,
            random.random::<f32>() * self.size.height as f32,
        )
    }

    /// Replaces each pixel by `change(x, y, pixel)`, where `x` and `y` run from 0 to 1.
    pub fn map(&mut self, mut change: impl FnMut(f32, f32, Colour) -> Colour) {
        let (across, down) = ((self.size.width as f32).recip(), (self.size.height as f32).recip());
        for (y, row) in self.pixels.chunks_mut(self.size.width as usize).enumerate() {
            for (x, pixel) in row.iter_mut().enumerate() {
                *pixel = change((x as f32 + 0.5) * across, (y as f32 + 0.5) * down, *pixel);
            }
        }
    }

    /// Moves `amount` of the way to a blurred copy, `passes` times. A negative amount sharpens.
    pub fn blur(&mut self, amount: f32, passes: usize) {
        let width = self.size.width as usize;
        for step in [1, width].repeat(passes) {
            let before = self.pixels.clone();
            for at in step..before.len() - step {
                if step > 1 || (1..width - 1).contains(&(at % width)) {
                    self.pixels[at] = mix(before[at], mix(before[at - step], before[at + step], 0.5), amount / 2.0);
                }
            }
        }
    }

    /// Draws a straight, soft-edged line.
    pub fn line(&mut self, [from, to]: [ImagePoint; 2], width: f32, colour: Colour, opacity: f32) {
        let reach = width / 2.0 + 0.5;
        let span = |a: f32, b: f32, count: u32| (a.min(b) - reach) as u32..((a.max(b) + reach + 1.0) as u32).min(count);
        let (across, down) = (to.x - from.x, to.y - from.y);
        let length_squared = (across * across + down * down).max(1e-6);
        for y in span(from.y, to.y, self.size.height) {
            for x in span(from.x, to.x, self.size.width) {
                let (u, v) = (x as f32 + 0.5 - from.x, y as f32 + 0.5 - from.y);
                let along = ((u * across + v * down) / length_squared).clamp(0.0, 1.0);
                let distance = ((u - along * across).powi(2) + (v - along * down).powi(2)).sqrt();
                let pixel = &mut self.pixels[(y * self.size.width + x) as usize];
                *pixel = mix(*pixel, colour, opacity * (reach - distance).clamp(0.0, 1.0));
            }
        }
    }

    /// Draws a row of made-up letters, each a few strokes between the points of a small grid.
    pub fn scrawl(&mut self, start: ImagePoint, height: f32, colour: Colour, random: &mut StdRng) {
        for letter in 0..random.random_range(2..14) {
            let left = start.x + letter as f32 * height * 0.8;
            let corner = |random: &mut StdRng| {
                let (column, row) = (random.random_range(0..2), random.random_range(0..3));
                ImagePoint::new(left + column as f32 * height * 0.5, start.y + row as f32 * height * 0.5)
            };
            for _ in 0..if random.random_bool(0.15) { 0 } else { 4 } {
                self.line([corner(random), corner(random)], height / 8.0, colour, 0.9);
            }
        }
    }
}

/// Smooth noise from -1 to 1 over the unit square.
pub struct Field {
    cells: usize,
    values: Vec<f32>,
}

impl Field {
    pub fn new(cells: usize, random: &mut StdRng) -> Self {
        Self { cells, values: (0..(cells + 1).pow(2)).map(|_| random.random_range(-1.0..1.0)).collect() }
    }

    pub fn at(&self, x: f32, y: f32) -> f32 {
        let split = |position: f32| {
            let position = position.clamp(0.0, 0.9999) * self.cells as f32;
            let (cell, rest) = (position as usize, position - (position as usize) as f32);
            (cell, rest * rest * (3.0 - 2.0 * rest))
        };
        let ((column, across), (row, down)) = (split(x), split(y));
        let along = |row: usize| {
            let pair = &self.values[row * (self.cells + 1) + column..];
            pair[0] + (pair[1] - pair[0]) * across
        };
        along(row) + (along(row + 1) - along(row)) * down
    }
}
