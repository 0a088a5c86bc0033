//! Measurements against shapes whose figures are known exactly.

use std::f64::consts::PI;

use limn_imaging::measure::{Lesion, lesions, ruler};
use limn_imaging::{Calibration, ImagePoint, Mask, ScaleSource, Size, Spacing};

const SQUARE: Spacing = Spacing { x: 0.1, y: 0.1 };
const TALL: Spacing = Spacing { x: 0.1, y: 0.16 };
const SIZE: Size = Size::new(700, 600);

/// `inside` takes millimetres from a centre, on axes turned by `tilt`.
fn measure(spacing: Spacing, centre: (f64, f64), tilt: f64, inside: impl Fn(f64, f64) -> bool) -> Vec<Lesion> {
    let mask = Mask::from_fn(SIZE, |x, y| {
        let (x, y) = ((f64::from(x) + 0.5) * spacing.x - centre.0, (f64::from(y) + 0.5) * spacing.y - centre.1);
        inside(x * tilt.cos() + y * tilt.sin(), y * tilt.cos() - x * tilt.sin()).into()
    });
    lesions(&mask, 1, &Calibration::uniform(ScaleSource::Given, SIZE, spacing), spacing.y / spacing.x).collect()
}

#[track_caller]
fn assert_within_a_hundredth(measured: f64, exact: f64) {
    assert!((measured / exact - 1.0).abs() < 0.01, "{measured} should be {exact}");
}

fn circumference(a: f64, b: f64) -> f64 {
    (0..10_000).map(|step| f64::from(step) * PI / 5000.0).map(|t| (a * t.sin()).hypot(b * t.cos()) * PI / 5000.0).sum()
}

#[test]
fn ellipses_at_any_tilt_on_square_and_tall_pixels() {
    for spacing in [SQUARE, TALL] {
        for (a, b) in [(8.0, 8.0), (20.0, 20.0), (15.0, 9.0), (25.0, 8.0)] {
            for tilt in [0.0, 0.2, PI / 4.0, 1.3, 2.0] {
                let lesion = &measure(spacing, (33.03, 29.77), tilt, |x, y| (x / a).hypot(y / b) < 1.0)[0];
                assert_within_a_hundredth(lesion.area, PI * a * b);
                assert_within_a_hundredth(lesion.perimeter, circumference(a, b));
                assert_within_a_hundredth(lesion.longest.length, 2.0 * a);
                assert_within_a_hundredth(lesion.perpendicular.length, 2.0 * b);
                let ellipse = lesion.ellipse.unwrap();
                assert_within_a_hundredth(ellipse.circumference, circumference(a, b));
                assert_within_a_hundredth(ellipse.diameters[1], 2.0 * b);
                let tip = spacing.length(ellipse.outline()[0], ellipse.outline()[64]);
                assert_within_a_hundredth(tip, 2.0 * a);
                let [depth, width] = [tilt, tilt + PI / 2.0].map(|tilt| (a * tilt.sin()).hypot(b * tilt.cos()));
                assert_within_a_hundredth(lesion.depth_to_width, depth / width);
                assert!(lesion.asymmetry < 0.01, "{}", lesion.asymmetry);
            }
        }
    }
}

#[test]
fn rectangles_keep_their_corners() {
    for tilt in [0.0, 0.1, 0.5, PI / 4.0] {
        let lesion = &measure(SQUARE, (33.0, 30.0), tilt, |x, y| x.abs() < 16.0 && y.abs() < 12.0)[0];
        assert_within_a_hundredth(lesion.area, 768.0);
        assert_within_a_hundredth(lesion.perimeter, 112.0);
        assert_within_a_hundredth(lesion.longest.length, 40.0);
        assert_within_a_hundredth(lesion.perpendicular.length, 30.0);
        assert!((lesion.irregularity / (112.0 * 112.0 / (4.0 * PI * 768.0)) - 1.0).abs() < 0.02);
    }
}

#[test]
fn a_triangle_is_symmetric_about_one_axis_only() {
    // Folded across its height at the centroid, an isosceles triangle overlaps itself in two thirds.
    let lesion = &measure(SQUARE, (30.0, 30.0), 0.4, |x, y| x < 20.0 && y.abs() < (x + 20.0) / 4.0)[0];
    assert!((lesion.asymmetry - 1.0 / 6.0).abs() < 0.005, "{}", lesion.asymmetry);
}

#[test]
fn a_head_that_the_frame_cuts_off_gets_its_whole_circumference() {
    let lesion = &measure(SQUARE, (18.0, 30.0), 0.3, |x, y| (x / 25.0).hypot(y / 19.0) < 1.0)[0];
    assert_within_a_hundredth(lesion.ellipse.unwrap().circumference, circumference(25.0, 19.0));
}

#[test]
fn each_part_is_a_lesion_and_a_hole_is_no_part_of_its_area() {
    let found = measure(SQUARE, (30.0, 30.0), 0.0, |x, y| (10.0..20.0).contains(&x.hypot(y)) || x.hypot(y) < 5.0);
    assert_eq!(found.len(), 2);
    assert_within_a_hundredth(found[0].area, 300.0 * PI);
    assert_within_a_hundredth(found[0].perimeter, 40.0 * PI);
    assert_within_a_hundredth(found[1].area, 25.0 * PI);
}

#[test]
fn specks_and_threads_have_finite_figures() {
    let mask = Mask::from_fn(Size::square(40), |x, y| ((x * 7 + y * y) % 5 < 2 || y == 20).into());
    for lesion in lesions(&mask, 1, &Calibration::Unknown, 1.0) {
        let Lesion { perimeter, longest, perpendicular, asymmetry, irregularity, .. } = lesion;
        assert!(perimeter > 0.0 && longest.length > 0.0, "{lesion:?}");
        assert!((perpendicular.length + asymmetry + irregularity).is_finite(), "{lesion:?}");
    }
}

#[test]
fn with_no_scale_a_length_is_in_pixels_and_still_allows_for_their_shape() {
    let (length, scale) = ruler([ImagePoint::new(0.0, 0.0), ImagePoint::new(3.0, 2.0)], &Calibration::Unknown, 2.0);
    assert_eq!((length, scale.unit()), (5.0, "px"));
}
