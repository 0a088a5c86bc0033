use moxcms::{ColorProfile, DataColorSpace, Layout, TransformOptions};

/// Converts pixels from an ICC profile's colours to sRGB, which the models were trained on and the canvas shows.
/// A profile that cannot be read is passed over, as browsers do.
pub fn to_srgb(rgb: Vec<u8>, profile: &[u8]) -> Vec<u8> {
    let profile =
        ColorProfile::new_from_slice(profile).ok().filter(|profile| profile.color_space == DataColorSpace::Rgb);
    let transform = profile.and_then(|profile| {
        profile
            .create_transform_8bit(Layout::Rgb, &ColorProfile::new_srgb(), Layout::Rgb, TransformOptions::default())
            .ok()
    });
    let convert = |rgb: &[u8]| {
        let mut converted = vec![0; rgb.len()];
        transform.as_ref()?.transform(rgb, &mut converted).ok().map(|()| converted)
    };
    // Most profiles are sRGB under another name. A few colours show that, and spare a pass over the photograph.
    let probe = [200, 40, 40, 40, 200, 40, 40, 40, 200, 20, 20, 20, 128, 128, 128];
    let differs =
        convert(&probe).is_some_and(|seen| seen.iter().zip(probe).any(|(seen, sent)| seen.abs_diff(sent) > 1));
    differs.then(|| convert(&rgb)).flatten().unwrap_or(rgb)
}
