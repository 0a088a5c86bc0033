use limn_imaging::{Image, ImagePoint, Size};
use pathfinding::prelude::dijkstra;

/// The search takes about this many steps from one end to the other, so that its time does not grow with distance.
const STEPS: f32 = 64.0;
/// How many steps it may stray beyond the box that the ends span.
const STRAY: i32 = 20;

/// The path between two points of an image of `size` that best keeps to strong edges in its `preview`.
pub fn path(preview: &Image, size: Size, from: ImagePoint, to: ImagePoint) -> Vec<ImagePoint> {
    let small = preview.size();
    let [start, end] = [from, to].map(|point| point.stretched(size, small));
    let stride = (start.distance(end) / STEPS).max(1.0);
    let place =
        |(column, row): (i32, i32)| ImagePoint::new(start.x + column as f32 * stride, start.y + row as f32 * stride);
    let goal = (((end.x - start.x) / stride).round() as i32, ((end.y - start.y) / stride).round() as i32);
    let (left, top) = (goal.0.min(0) - STRAY, goal.1.min(0) - STRAY);
    let (columns, rows) = (goal.0.abs() + 2 * STRAY + 1, goal.1.abs() + 2 * STRAY + 1);

    let brightness = |node: (i32, i32)| {
        let point = place(node);
        let (x, y) = ((point.x as u32).min(small.width - 1), (point.y as u32).min(small.height - 1));
        preview.pixels()[(y * small.width + x) as usize].iter().map(|&channel| f32::from(channel)).sum::<f32>()
    };
    let sobel = |(x, y): (i32, i32)| {
        let taps = [(-1, 1.0), (0, 2.0), (1, 1.0)];
        let across = taps.map(|(at, weight)| weight * (brightness((x + 1, y + at)) - brightness((x - 1, y + at))));
        let down = taps.map(|(at, weight)| weight * (brightness((x + at, y + 1)) - brightness((x + at, y - 1))));
        across.iter().sum::<f32>().hypot(down.iter().sum())
    };
    let edges: Vec<f32> =
        (0..columns * rows).map(|index| sobel((left + index % columns, top + index / columns))).collect();
    let strongest = edges.iter().copied().fold(1.0, f32::max);

    let edges = &edges;
    let neighbours = |&(x, y): &(i32, i32)| {
        [(1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (1, -1), (-1, 1), (-1, -1)].into_iter().filter_map(
            move |(dx, dy)| {
                let (column, row) = (x + dx - left, y + dy - top);
                ((0..columns).contains(&column) && (0..rows).contains(&row)).then(|| {
                    let flatness = 1.0 - edges[(row * columns + column) as usize] / strongest;
                    let length = if dx * dy == 0 { 100.0 } else { 141.0 };
                    ((x + dx, y + dy), (length * (1.0 + 20.0 * flatness * flatness)) as u32)
                })
            },
        )
    };
    let (nodes, _) = dijkstra(&(0, 0), neighbours, |&node| node == goal).expect("the box joins its two ends");
    // Averaging neighbours takes the grid's stairs out of the line.
    let middle = nodes.windows(3).map(|nodes| {
        let [a, b, c] = [nodes[0], nodes[1], nodes[2]].map(place);
        ImagePoint::new((a.x + b.x + c.x) / 3.0, (a.y + b.y + c.y) / 3.0).stretched(small, size)
    });
    [from].into_iter().chain(middle).chain([to]).collect()
}
