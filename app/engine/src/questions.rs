//! What a checkpoint's tensors cannot tell. Each answer begins as the network's authors have it.

use std::str::FromStr;

use limn_model::{Architecture, Card, ChannelOrder, FixedIntensity, Outputs};
use limn_protocol::engine::{Form, Question};

const NAME: &str = "Name";
const TASK: &str = "Task";
const LABELS: &str = "Labels";
const OUTPUTS: &str = "Outputs";
const SIDE: &str = "Input side";
const CHANNELS: &str = "Channel order";
const MEAN: &str = "Mean";
const DEVIATION: &str = "Deviation";
const DIVISOR: &str = "Then divided by";
const CROP: &str = "Crop";
const SPACING: &str = "Spacing";
const CT: &str = "CT intensities";

const ORDERS: [(&str, ChannelOrder); 2] = [("RGB", ChannelOrder::Rgb), ("BGR", ChannelOrder::Bgr)];
const MEANINGS: [(&str, Outputs); 2] = [("Softmax", Outputs::Softmax), ("Nested sigmoids", Outputs::Nested)];

pub fn ask(card: &Card) -> Vec<Question> {
    let question = |title: &str, hint: &str, answer: String, form| Question {
        title: title.into(),
        hint: hint.into(),
        answer,
        form,
    };
    let line = |title: &str, hint: &str, answer: String| question(title, hint, answer, Form::Line);
    let one_of = |title: &str, hint: &str, names: [&str; 2], is_second: bool| {
        question(title, hint, names[usize::from(is_second)].into(), Form::OneOf(names.map(String::from).into()))
    };
    let mut questions = vec![
        line(NAME, "", card.name.clone()),
        line(TASK, "skin, breast, thyroid, fetal-head, hippocampus, or a word of your own", "other".into()),
        question(
            LABELS,
            "One on each line, in the network's order, without the background",
            card.labels.join("\n"),
            Form::Lines,
        ),
    ];
    if card.outputs != Outputs::Sigmoid {
        let hint = "Nested: each label includes the later ones, as a disc does its cup";
        questions.push(one_of(OUTPUTS, hint, MEANINGS.map(|meaning| meaning.0), card.outputs == Outputs::Nested));
    }
    if let Architecture::NnFormer(config) = &card.architecture {
        questions.extend([
            line(CROP, "Slices, rows and columns, as it was trained", joined(config.crop)),
            line(
                SPACING,
                "From its plans, in mm between slices, rows and columns. Empty takes voxels as they are",
                String::new(),
            ),
            line(
                CT,
                "From its plans: lowest, highest, mean and deviation. Empty standardises each volume, as for MR",
                String::new(),
            ),
        ]);
        return questions;
    }
    let preprocessing = &card.preprocessing;
    // TransUNet's position embeddings fix its side.
    if !matches!(card.architecture, Architecture::TransUNet(_)) {
        questions.push(line(
            SIDE,
            "Images are stretched to this many pixels, a multiple of 32",
            preprocessing.side.to_string(),
        ));
    }
    questions.extend([
        one_of(CHANNELS, "", ORDERS.map(|order| order.0), preprocessing.channels == ChannelOrder::Bgr),
        line(MEAN, "Taken from each channel, whose values run from 0 to 1", joined(preprocessing.mean)),
        line(DEVIATION, "", joined(preprocessing.deviation)),
        line(DIVISOR, "", preprocessing.divisor.to_string()),
    ]);
    questions
}

fn joined<T: ToString>(numbers: [T; 3]) -> String {
    numbers.map(|number| number.to_string()).join(", ")
}

/// Takes a list as it is typed, or copied from Python.
fn numbers<T: FromStr, const N: usize>(text: &str) -> Result<[T; N], String> {
    let is_between = |letter: char| letter.is_whitespace() || ",;x×()[]".contains(letter);
    let parts = text.split(is_between).filter(|part| !part.is_empty());
    let numbers: Option<Vec<T>> = parts.map(|part| part.replace('−', "-").parse().ok()).collect();
    let wanted =
        || format!("needs {N} {}, with a point before any decimals", if N == 1 { "number" } else { "numbers" });
    numbers.and_then(|numbers| numbers.try_into().ok()).ok_or_else(wanted)
}

pub fn apply(questions: &[Question], card: &mut Card) -> Result<(), String> {
    let mut take = |title: &str, answer: &str| -> Result<(), String> {
        match title {
            NAME | TASK if answer.is_empty() => return Err("is empty".into()),
            NAME => card.name = answer.into(),
            TASK => card.tasks = vec![answer.to_lowercase()],
            LABELS => {
                let labels: Vec<String> =
                    answer.lines().map(str::trim).filter(|line| !line.is_empty()).map(Into::into).collect();
                if labels.len() != card.labels.len() {
                    return Err(format!("has {} lines, and the network gives {}", labels.len(), card.labels.len()));
                }
                card.labels = labels;
            }
            OUTPUTS => card.outputs = MEANINGS[usize::from(answer == MEANINGS[1].0)].1,
            SIDE => [card.preprocessing.side] = numbers(answer)?,
            CHANNELS => card.preprocessing.channels = ORDERS[usize::from(answer == ORDERS[1].0)].1,
            MEAN => card.preprocessing.mean = numbers(answer)?,
            DEVIATION => card.preprocessing.deviation = numbers(answer)?,
            DIVISOR => [card.preprocessing.divisor] = numbers(answer)?,
            CROP if let Architecture::NnFormer(config) = &mut card.architecture => config.crop = numbers(answer)?,
            SPACING if !answer.is_empty() => {
                card.volumes.spacing_mm = Some(numbers(answer).map(|[z, y, x]| [x, y, z])?)
            }
            CT if !answer.is_empty() => {
                let [low, high, mean, deviation] = numbers(answer)?;
                card.volumes.fixed = Some(FixedIntensity { range: [low, high], mean, deviation });
            }
            _ => {}
        }
        Ok(())
    };
    questions.iter().try_for_each(|Question { title, answer, .. }| {
        take(title, answer.trim()).map_err(|fault| format!("“{title}” {fault}"))
    })
}
