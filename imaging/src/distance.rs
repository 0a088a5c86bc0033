use crate::Size;

/// For each pixel, the exact distance to the nearest one that is not `inside`. All round the image counts as outside.
pub fn depth_inside(size: Size, inside: &[bool]) -> Vec<f32> {
    let (width, height) = (size.width as usize, size.height as usize);
    let mut depths = vec![0.0f32; size.area()];
    for at in 0..depths.len() {
        depths[at] = if inside[at] { 1.0 + at.checked_sub(width).map_or(0.0, |above| depths[above]) } else { 0.0 };
    }
    for at in (0..depths.len()).rev() {
        depths[at] = depths[at].min(1.0 + if at / width + 1 < height { depths[at + width] } else { 0.0 });
    }

    // Along each row, the lower envelope of one parabola per pixel (Felzenszwalb and Huttenlocher, 2012).
    let mut envelope: Vec<Parabola> = Vec::new();
    for row in depths.chunks_mut(width).filter(|row| row.iter().any(|&depth| depth > 0.0)) {
        envelope.clear();
        for (centre, depth) in (-1..).zip([0.0].iter().chain(&*row).chain(&[0.0])) {
            let mut new = Parabola { centre: f64::from(centre), floor: f64::from(*depth).powi(2), from: f64::MIN };
            while let Some(last) = envelope.last() {
                new.from = (new.at(0.0) - last.at(0.0)) / (2.0 * (new.centre - last.centre));
                if new.from > last.from {
                    break;
                }
                envelope.pop();
            }
            envelope.push(new);
        }
        let mut lowest = 0;
        for (x, depth) in row.iter_mut().enumerate() {
            while envelope.get(lowest + 1).is_some_and(|next| next.from < x as f64) {
                lowest += 1;
            }
            *depth = envelope[lowest].at(x as f64).sqrt() as f32;
        }
    }
    depths
}

struct Parabola {
    centre: f64,
    floor: f64,
    /// Where it becomes the lowest.
    from: f64,
}

impl Parabola {
    fn at(&self, x: f64) -> f64 {
        (x - self.centre).powi(2) + self.floor
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn depths_equal_a_search_of_every_pixel() {
        let (width, height) = (23i32, 17i32);
        let inside =
            |x: i32, y: i32| (0..width).contains(&x) && (0..height).contains(&y) && (x * 7 + y * y * 3) % 61 != 0;
        let all =
            |margin: i32| (-margin..height + margin).flat_map(move |y| (-margin..width + margin).map(move |x| (x, y)));
        let depths = depth_inside(Size::new(23, 17), &all(0).map(|(x, y)| inside(x, y)).collect::<Vec<_>>());
        for ((x, y), depth) in all(0).zip(depths) {
            let nearest = all(1).filter(|&(u, v)| !inside(u, v)).map(|(u, v)| (u - x).pow(2) + (v - y).pow(2)).min();
            assert_eq!(depth, (nearest.unwrap() as f32).sqrt(), "at {x}, {y}");
        }
    }
}
