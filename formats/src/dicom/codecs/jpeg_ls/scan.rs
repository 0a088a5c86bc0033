//! The decoding procedure of T.87, annex A. Every function gives `None` for a stream that no encoder would write.

use super::bits::Bits;
use crate::dicom::codecs::Shape;

/// How many bits code the rest of a run, as runs grow longer.
const RUN_ORDERS: [u32; 32] =
    [0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 2, 2, 3, 3, 3, 3, 4, 4, 5, 5, 6, 6, 7, 7, 8, 9, 10, 11, 12, 13, 14, 15];
const CONTEXTS: usize = 365;

pub struct Parameters {
    highest: i32,
    /// The most that a sample may differ from the original.
    near: i32,
    thresholds: [i32; 3],
    reset: i64,
    /// How many values a quantised error can take.
    range: i32,
    /// The longest code.
    limit: u32,
}

impl Parameters {
    /// `presets` are the highest value, the three thresholds and the reset count, each 0 for its default.
    pub fn new(precision: u8, near: u8, presets: [i32; 5]) -> Option<Self> {
        let preset = |index: usize, default: i32| if presets[index] == 0 { default } else { presets[index] };
        let (highest, near) = (preset(0, (1 << precision) - 1), i32::from(near));
        if near > highest / 2 {
            return None;
        }
        let mut lowest = near + 1;
        let thresholds = [(1, 3, 2, 3), (2, 7, 3, 5), (3, 21, 4, 7)].map(|(index, basic, least, slope)| {
            let default = match highest {
                128.. => (highest.min(4095) + 128) / 256 * (basic - least) + least + slope * near,
                _ => least.max(basic / (256 / (highest + 1)) + slope * near),
            };
            lowest = preset(index, if (lowest..=highest).contains(&default) { default } else { lowest });
            lowest
        });
        let (range, bits) = ((highest + 2 * near) / (2 * near + 1) + 1, bits_for(highest + 1).max(2));
        Some(Self { highest, near, thresholds, reset: preset(4, 64).into(), range, limit: 2 * (bits + bits.max(8)) })
    }

    fn quantise(&self, gradient: i32) -> i8 {
        let steps = self.thresholds.iter().filter(|&&threshold| gradient.abs() >= threshold).count() as i8;
        if gradient.abs() <= self.near { 0 } else { gradient.signum() as i8 * (1 + steps) }
    }

    fn reconstruct(&self, prediction: i32, error: i32) -> i32 {
        let step = 2 * self.near + 1;
        let value = match prediction + error * step {
            value if value < -self.near => value + self.range * step,
            value if value > self.highest + self.near => value - self.range * step,
            value => value,
        };
        value.clamp(0, self.highest)
    }
}

fn bits_for(values: i32) -> u32 {
    values.unsigned_abs().next_power_of_two().ilog2()
}

/// What has been seen of the errors in one kind of neighbourhood.
#[derive(Clone, Copy)]
struct Context {
    magnitudes: i64,
    /// The sum of the errors; at the end of a run, how many were negative.
    bias: i64,
    correction: i32,
    count: i64,
}

impl Context {
    fn golomb_order(&self, magnitudes: i64) -> u32 {
        (0..20).find(|order| self.count << order >= magnitudes).unwrap_or(20)
    }

    fn count_one(&mut self, reset: i64) {
        if self.count >= reset {
            (self.magnitudes, self.bias, self.count) = (self.magnitudes >> 1, self.bias >> 1, self.count >> 1);
        }
        self.count += 1;
    }
}

pub struct Scan<'a> {
    parameters: Parameters,
    bits: Bits<'a>,
    /// The quantised form of every gradient, from the most negative up.
    gradients: Vec<i8>,
    regular: [Context; CONTEXTS],
    interruptions: [Context; 2],
}

/// Two rows of `N` channels, with a pixel of margin at each end.
struct Rows<const N: usize> {
    above: Vec<[i32; N]>,
    current: Vec<[i32; N]>,
    run_index: usize,
}

impl<'a> Scan<'a> {
    pub fn new(parameters: Parameters, bytes: &'a [u8]) -> Self {
        let fresh =
            Context { magnitudes: ((parameters.range + 32) / 64).max(2).into(), bias: 0, correction: 0, count: 1 };
        let gradients =
            (-parameters.highest..=parameters.highest).map(|gradient| parameters.quantise(gradient)).collect();
        Self { parameters, bits: Bits::new(bytes), gradients, regular: [fresh; CONTEXTS], interruptions: [fresh; 2] }
    }

    /// Each of `groups` names channels that are coded sample by sample; the groups take turns row by row.
    pub fn decode<const N: usize>(mut self, groups: &[[usize; N]], shape: Shape, samples: &mut [u16]) -> Option<()> {
        let width = shape.size.width as usize;
        let blank = || Rows { above: vec![[0; N]; width + 2], current: vec![[0; N]; width + 2], run_index: 0 };
        let mut all_rows: Vec<Rows<N>> = groups.iter().map(|_| blank()).collect();
        for output in samples.chunks_exact_mut(width * shape.channels) {
            for (rows, channels) in all_rows.iter_mut().zip(groups) {
                std::mem::swap(&mut rows.above, &mut rows.current);
                (rows.above[width + 1], rows.current[0]) = (rows.above[width], rows.above[1]);
                self.row(rows, width)?;
                for (pixel, values) in output.chunks_exact_mut(shape.channels).zip(&rows.current[1..]) {
                    channels.iter().zip(values).for_each(|(&channel, &value)| pixel[channel] = value as u16);
                }
            }
        }
        Some(())
    }

    fn row<const N: usize>(&mut self, rows: &mut Rows<N>, width: usize) -> Option<()> {
        let mut x = 1;
        while x <= width {
            let (left, corner, above, right) =
                (rows.current[x - 1], rows.above[x - 1], rows.above[x], rows.above[x + 1]);
            let quantised = |gradient: i32| i32::from(self.gradients[(gradient + self.parameters.highest) as usize]);
            let contexts: [i32; N] = std::array::from_fn(|channel| {
                81 * quantised(right[channel] - above[channel])
                    + 9 * quantised(above[channel] - corner[channel])
                    + quantised(corner[channel] - left[channel])
            });
            if contexts == [0; N] {
                let length = self.run_length(&mut rows.run_index, width + 1 - x)?;
                rows.current[x..x + length].fill(left);
                x += length;
                if x > width {
                    break;
                }
                for (channel, &left) in left.iter().enumerate() {
                    rows.current[x][channel] =
                        self.interruption(left, rows.above[x][channel], N == 1, rows.run_index)?;
                }
                rows.run_index = rows.run_index.saturating_sub(1);
            } else {
                for (channel, &context) in contexts.iter().enumerate() {
                    let (left, above) = (left[channel], above[channel]);
                    let prediction = (left + above - corner[channel]).clamp(left.min(above), left.max(above));
                    rows.current[x][channel] = self.regular(context, prediction)?;
                }
            }
            x += 1;
        }
        Some(())
    }

    fn regular(&mut self, signed_context: i32, prediction: i32) -> Option<i32> {
        let (sign, index) = (if signed_context < 0 { -1 } else { 1 }, signed_context.unsigned_abs() as usize);
        let order = self.regular[index].golomb_order(self.regular[index].magnitudes);
        let mapped = self.golomb(order, self.parameters.limit)?;
        let (context, parameters) = (&mut self.regular[index], &self.parameters);
        let prediction = (prediction + sign * context.correction).clamp(0, parameters.highest);
        let error = if mapped % 2 == 0 { mapped / 2 } else { !(mapped / 2) };
        let is_mirrored = parameters.near == 0 && order == 0 && 2 * context.bias <= -context.count;
        let error = if is_mirrored { !error } else { error };

        context.bias += i64::from(error * (2 * parameters.near + 1));
        context.magnitudes += i64::from(error.abs());
        context.count_one(parameters.reset);
        if context.bias <= -context.count {
            context.bias = (context.bias + context.count).max(1 - context.count);
            context.correction = (context.correction - 1).max(-128);
        } else if context.bias > 0 {
            context.bias = (context.bias - context.count).min(0);
            context.correction = (context.correction + 1).min(127);
        }
        Some(parameters.reconstruct(prediction, sign * error))
    }

    fn run_length(&mut self, run_index: &mut usize, room: usize) -> Option<usize> {
        let mut length = 0;
        while self.bits.read(1)? == 1 {
            length += 1 << RUN_ORDERS[*run_index];
            if length <= room {
                *run_index = (*run_index + 1).min(RUN_ORDERS.len() - 1);
            }
            if length >= room {
                return Some(room);
            }
        }
        Some(length + self.bits.read(RUN_ORDERS[*run_index])? as usize).filter(|&length| length <= room)
    }

    /// The sample that ends a run.
    fn interruption(&mut self, left: i32, above: i32, is_alone: bool, run_index: usize) -> Option<i32> {
        let is_level = is_alone && (left - above).abs() <= self.parameters.near;
        let (index, level) = (usize::from(is_level), i32::from(is_level));
        let context = self.interruptions[index];
        let order = context.golomb_order(context.magnitudes + i64::from(level) * (context.count >> 1));
        let mapped = self.golomb(order, self.parameters.limit - RUN_ORDERS[run_index] - 1)?;
        let (magnitude, is_odd) = ((mapped + level + 1) / 2, (mapped + level) % 2 == 1);
        let error = if is_odd == (order != 0 || 2 * context.bias >= context.count) { -magnitude } else { magnitude };

        let context = &mut self.interruptions[index];
        context.bias += i64::from(error < 0);
        context.magnitudes += i64::from((mapped + 1 - level) >> 1);
        context.count_one(self.parameters.reset);
        let (prediction, sign) = if is_level { (left, 1) } else { (above, if left > above { -1 } else { 1 }) };
        Some(self.parameters.reconstruct(prediction, sign * error))
    }

    fn golomb(&mut self, order: u32, limit: u32) -> Option<i32> {
        let bits = bits_for(self.parameters.range);
        let escape = limit.checked_sub(bits + 1)?;
        let mapped = match self.bits.zeros(escape)? {
            high if high < escape => (high << order) as i32 + self.bits.read(order)?,
            _ => self.bits.read(bits)? + 1,
        };
        (mapped <= 2 * self.parameters.range).then_some(mapped)
    }
}
