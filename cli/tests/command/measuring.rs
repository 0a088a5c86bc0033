//! What the shipped model and the measurements achieve together, on images that neither was tuned on.

use limn_imaging::score::Overlap;
use limn_imaging::{Calibration, Image, Rect, measure};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use tempfile::tempdir;

use crate::*;

/// Each row of a data set's test split, with its image.
fn test_split(data: &Path) -> Vec<(Row, PathBuf)> {
    let image = |id: &str| {
        ["jpg", "png", "webp"]
            .map(|kind| data.join(format!("images/{id}.{kind}")))
            .into_iter()
            .find(|path| path.exists())
    };
    let tested = rows(data.join("index.csv")).into_iter().filter(|row| row["split"] == "test");
    tested.map(|row| (row.clone(), image(&row["id"]).unwrap())).collect()
}

#[test]
fn head_circumferences_are_near_the_sonographers() {
    let (Some(shared), work) = (shared(), tempdir().unwrap()) else { return };
    let heads = test_split(&shared.join("data/hc18"));
    // Each image has a scale of its own, so all are measured at one millimetre a pixel.
    let options = ["segment", "--task", "fetal-head", "--mm-per-pixel", "1", "--out", "out"];
    succeed(work.path(), &options.into_iter().chain(heads.iter().map(|(_, image)| text(image))).collect::<Vec<_>>());
    let measured = rows(work.path().join("out/measurements.csv"));
    assert_eq!(measured.len(), heads.len());
    let error = |((truth, _), row): (&(Row, PathBuf), &Row)| {
        // A head that was not found counts as wrong by its whole circumference.
        let number = |cell: &String| cell.parse().unwrap_or(0.0f64);
        (number(&row["ellipse_circumference_mm"]) * number(&truth["mm_per_pixel"])
            - number(&truth["head_circumference_mm"]))
        .abs()
    };
    let mean = heads.iter().zip(&measured).map(error).sum::<f64>() / heads.len() as f64;
    println!("mean circumference error over {} heads: {mean:.3} mm", heads.len());
    // The aim is 2.0 mm, which the shipped weights miss. This bound only keeps them from getting worse.
    assert!(mean <= 2.8, "{mean}");
}

#[test]
fn the_sonographers_own_outlines_give_their_circumferences() {
    let Some(shared) = shared() else { return };
    let heads = test_split(&shared.join("data/hc18"));
    let error = |(row, _): &(Row, PathBuf)| {
        let mask = read_mask(shared.join(format!("data/hc18/masks/{}.png", row["id"])));
        let head = measure::lesions(&mask, 1, &Calibration::Unknown, 1.0).next().unwrap();
        let number = |column: &str| row[column].parse::<f64>().unwrap();
        (head.ellipse.unwrap().circumference * number("mm_per_pixel") - number("head_circumference_mm")).abs()
    };
    let mean = heads.iter().map(error).sum::<f64>() / heads.len() as f64;
    println!("mean circumference error of the published masks: {mean:.3} mm");
    assert!(mean < 0.2, "{mean}");
}

/// A scan on a made-up screen, with a title bar, columns of text, a grey bar, a depth scale and a row of buttons.
fn on_screen(scan: &Image, random: &mut StdRng) -> (Image, Rect) {
    let Size { width, height } = scan.size();
    let [left, right, top, bottom] =
        [40..220, 70..200, 45..110, 35..120].map(|range| random.random_range::<u32, _>(range));
    let area = Rect { left, top, size: scan.size() };
    let size = Size::new(left + width + right, top + height + bottom);
    let ground = [[0; 3], [0; 3], [16, 16, 16], [12, 18, 34]][random.random_range(..4usize)];
    let panel = [[38, 52, 84], [60, 60, 60], ground][random.random_range(..3usize)];
    let ink = [[235; 3], [240, 220, 90], [140, 220, 240]][random.random_range(..3usize)];
    let letters: Vec<u16> = (0..4096).map(|_| if random.random_bool(0.25) { 0 } else { random.random() }).collect();
    // A letter is three strokes wide and five high, in a cell of 8×16.
    let is_ink = |x: u32, y: u32| {
        let (letter, column, row) = (letters[(y / 16 * 131 + x / 8) as usize % 4096], x % 8 / 2, y % 16 / 2);
        column < 3
            && (1..6).contains(&row)
            && (x.is_multiple_of(2) || y.is_multiple_of(2))
            && letter >> (3 * (row - 1) + column) & 1 == 1
    };
    let screen = Image::from_fn(size, |x, y| {
        let (beside, past) = (area.down().contains(&y), x.saturating_sub(area.across().end));
        let is_bar = y < 32 || y + 24 >= size.height;
        match () {
            () if beside && area.across().contains(&x) => scan.pixels()[((y - top) * width + x - left) as usize],
            () if beside && (5..10).contains(&past) && y % 30 < 2 => ink,
            () if beside && (16..26).contains(&past) && y < top + 128 => [(255 - 2 * (y - top)) as u8; 3],
            () if is_ink(x, y)
                && (is_bar && x % 150 < 100
                    || y < top + 170 && (x + 16 < left.min(100) || (36..100).contains(&past))) =>
            {
                ink
            }
            () if is_bar => panel,
            () => ground,
        }
    });
    (screen, area)
}

#[test]
fn a_scanners_screen_around_a_scan_costs_little_dice() {
    let (Some(shared), work) = (shared(), tempdir().unwrap()) else { return };
    let mut random = StdRng::seed_from_u64(0);
    for (set, task) in [("busi", "breast"), ("ddti", "thyroid"), ("hc18", "fetal-head")] {
        let (data, folder) = (shared.join("data").join(set), work.path().join(set));
        let mut truths = Vec::new();
        for (row, path) in test_split(&data) {
            let (id, scan) = (&row["id"], limn_formats::decode_image(&std::fs::read(path).unwrap()).unwrap());
            let ((screen, area), truth) =
                (on_screen(&scan, &mut random), read_mask(data.join(format!("masks/{id}.png"))));
            write(folder.join(format!("in/{id}-screen.png")), limn_formats::encode_image(&screen));
            write(folder.join(format!("in/{id}-bare.png")), limn_formats::encode_image(&scan));
            truths.push([(format!("{id}-screen"), truth.placed(area, screen.size())), (format!("{id}-bare"), truth)]);
        }
        succeed(&folder, &["segment", "in", "--task", task, "--out", "out"]);
        let dice = |(stem, truth): &(String, Mask)| {
            Overlap::between(truth, &read_mask(folder.join(format!("out/{stem}_mask.png")))).dice()
        };
        let [framed, bare] =
            [0, 1].map(|form| truths.iter().map(|forms| dice(&forms[form])).sum::<f64>() / truths.len() as f64);
        println!("{set}: Dice over {} scans is {bare:.4} bare and {framed:.4} on screens", truths.len());
        assert!(bare > 0.7 && bare - framed <= 0.02, "{set}: {bare} falls to {framed}");
    }
}
