//! A frame before it is given a window.

use limn_imaging::{Image, Size, Window};

pub enum Pixels {
    Grey(Grey),
    Colour(Image),
}

/// Values in the narrowest type that holds them. A value means `stored * slope + intercept`.
pub struct Grey {
    pub size: Size,
    pub stored: Stored,
    pub slope: f64,
    pub intercept: f64,
    /// Whether the lowest value is white.
    pub inverted: bool,
}

pub enum Stored {
    Bytes(Vec<u8>),
    Unsigned(Vec<u16>),
    Signed(Vec<i16>),
    Real(Vec<f32>),
}

/// Evaluates one expression for whichever type is stored, so that each gets a loop of its own.
macro_rules! with_values {
    ($stored:expr, $values:ident => $body:expr) => {
        match $stored {
            Stored::Bytes($values) => $body,
            Stored::Unsigned($values) => $body,
            Stored::Signed($values) => $body,
            Stored::Real($values) => $body,
        }
    };
}
pub(crate) use with_values;

/// Shows 8 bits as they are.
pub const PLAIN: Window = Window { low: 0.0, high: 255.0 };

impl Pixels {
    pub fn show(&self, window: Window) -> Image {
        let grey = match self {
            Self::Colour(image) => return image.clone(),
            Self::Grey(grey) => grey,
        };
        let mut rgb = vec![[0; 3]; grey.size.area()];
        if let Stored::Bytes(values) = &grey.stored {
            let shades: [u8; 256] = std::array::from_fn(|value| grey.shade(value as f64, window));
            rgb.iter_mut().zip(values).for_each(|(pixel, &value)| *pixel = [shades[usize::from(value)]; 3]);
        } else {
            with_values!(&grey.stored, values => {
                rgb.iter_mut().zip(values).for_each(|(pixel, &value)| *pixel = [grey.shade(value.into(), window); 3]);
            });
        }
        Image::new(grey.size, rgb.into_flattened()).expect("a frame has a pixel")
    }

    pub fn into_image(self, window: Window) -> Image {
        match self {
            Self::Colour(image) => image,
            grey => grey.show(window),
        }
    }

    /// One pixel, counted row by row.
    pub fn show_one(&self, index: usize, window: Window) -> [u8; 3] {
        match self {
            Self::Colour(image) => image.pixels()[index],
            Self::Grey(grey) => [grey.shade(with_values!(&grey.stored, values => values[index].into()), window); 3],
        }
    }

    /// What one pixel means: for a colour its brightness, and zero where it is no number.
    pub fn value(&self, index: usize) -> f32 {
        let value = match self {
            Self::Colour(image) => image.pixels()[index].map(f64::from).iter().sum::<f64>() / 3.0,
            Self::Grey(grey) => {
                grey.slope * with_values!(&grey.stored, values => Into::<f64>::into(values[index])) + grey.intercept
            }
        } as f32;
        if value.is_finite() { value } else { 0.0 }
    }

    pub fn grey(&self) -> Option<&Grey> {
        match self {
            Self::Grey(grey) => Some(grey),
            Self::Colour(_) => None,
        }
    }
}

impl Grey {
    fn shade(&self, stored: f64, window: Window) -> u8 {
        let shade = window.shade(stored * self.slope + self.intercept);
        if self.inverted { !shade } else { shade }
    }

    /// What its lowest and its highest finite stored value mean. `None` if there is no such value.
    fn ends(&self) -> Option<[f64; 2]> {
        let ends = match &self.stored {
            Stored::Bytes(values) => extremes(values.iter().copied()),
            Stored::Unsigned(values) => extremes(values.iter().copied()),
            Stored::Signed(values) => extremes(values.iter().copied()),
            Stored::Real(values) => extremes(values.iter().copied().filter(|value| value.is_finite())),
        };
        Some(ends?.map(|end| end * self.slope + self.intercept))
    }
}

/// Compares in the stored type, many values at a time.
fn extremes<T: Copy + PartialOrd + Into<f64>>(mut values: impl Iterator<Item = T>) -> Option<[f64; 2]> {
    let widen =
        |[low, high]: [T; 2], value| [if value < low { value } else { low }, if value > high { value } else { high }];
    let first = values.next()?;
    Some(values.fold([first; 2], widen).map(Into::into))
}

/// From the lowest value of some frames to their highest.
pub fn full_window<'a>(frames: impl IntoIterator<Item = &'a Grey>) -> Window {
    let [low, high] = extremes(frames.into_iter().filter_map(Grey::ends).flatten()).unwrap_or_default();
    Window { low, high: if high > low { high } else { low + 1.0 } }
}
