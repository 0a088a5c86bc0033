use std::io::{BufRead, BufReader};
use std::process::Stdio;

use limn_model::ModelFile;
use tempfile::{TempDir, tempdir};

use crate::*;

const UNEXT: &str = r#"{ kind = "unext", widths = [8, 16, 32, 64, 128] }"#;
const LIMN: &str = r#"{ kind = "limn", widths = [16, 16, 32], blocks = [1, 1] }"#;

const CITNET: &str = r#"{ kind = "citnet", width = 8, depths = [2, 1, 1, 1, 1, 1, 1], window = 4, experts = 2 }"#;
const TRANSUNET: &str = r#"{ kind = "transunet", width = 8, units = [1, 1, 1], groups = 2, hidden = 32, layers = 1, heads = 2, perceptron = 32, decoder = [16, 16, 8, 8, 8], skips = 3 }, outputs = "softmax""#;
const SEGTRAN: &str = r#"{ kind = "segtran", backbone = { kind = "BACKBONE }, widths = [16], attractors = 4, modes = 2, query_bias = true }, outputs = "nested""#;

/// A data set of shapes, and a recipe for a tiny network.
fn prepare(architecture: &str, labels: u8) -> TempDir {
    let work = tempdir().unwrap();
    shapes_data_set(&work.path().join("shapes"), labels);
    let names = &["Disc", "Square"][..labels.into()];
    let recipe = format!(
        r#"
        card = {{ name = "tiny", tasks = ["shapes"], labels = {names:?}, architecture = {architecture}, preprocessing.side = 64 }}
        settings = {{ steps = 200, batch = 8, rate = 0.01 }}
        data = [{{ folder = "shapes", task = "shapes", share = 1 }}]
        "#
    );
    write(work.path().join("recipe.toml"), recipe);
    work
}

fn model(path: PathBuf) -> ModelFile {
    ModelFile::from_bytes(&std::fs::read(path).unwrap()).unwrap()
}

#[test]
fn each_architecture_learns_from_scratch() {
    for (architecture, labels) in [(UNEXT, 2), (LIMN, 1), (LIMN, 2), (CITNET, 2), (TRANSUNET, 2)] {
        let work = prepare(architecture, labels);
        succeed(work.path(), &["train", ".", "--recipe", "recipe.toml", "--out", "tiny"]);
        let report = scores(work.path(), &["shapes", "--model", "tiny"]);
        assert!(report["dice"]["mean"].as_f64().unwrap() > 0.85, "{architecture} with {labels} labels: {report}");
    }
}

#[test]
fn segtran_learns_with_either_backbone() {
    for backbone in [r#"resnet", blocks = [1, 1, 1, 1], bottleneck = false"#, r#"efficientnet", variant = 0"#] {
        let work = prepare(&SEGTRAN.replace("BACKBONE", backbone), 1);
        let recipe = std::fs::read_to_string(work.path().join("recipe.toml")).unwrap();
        write(work.path().join("recipe.toml"), recipe.replace("side = 64", "side = 32").replace("0.01", "0.003"));
        succeed(
            work.path(),
            &["train", ".", "--recipe", "recipe.toml", "--steps", "60", "--batch", "4", "--out", "tiny"],
        );
        let report = scores(work.path(), &["shapes", "--model", "tiny"]);
        assert!(report["dice"]["mean"].as_f64().unwrap() > 0.7, "{backbone}: {report}");
    }
}

#[test]
fn nnformer_learns_from_volumes_by_muon() {
    let (Some(shared), work) = (shared(), tempdir().unwrap()) else { return };
    let recipe = r#"
        settings = { steps = 120, batch = 4, rate = 0.02, orthogonal = [""] }
        data = [{ folder = "few", task = "hippocampus", share = 1 }]
        [card]
        name = "tiny"
        tasks = ["hippocampus"]
        labels = ["Front", "Back"]
        volumes.spacing_mm = [2, 2, 2]
        architecture = { kind = "nnformer", crop = [16, 32, 16], channels = 1, patch = [2, 2, 2], width = 16, depths = [2, 1, 1, 1], heads = [1, 1, 2, 2], decoder_heads = [1, 1, 2], windows = [[4, 4, 4], [4, 4, 4], [4, 4, 4], [4, 4, 4]] }
    "#;
    write(work.path().join("recipe.toml"), recipe);
    let data = shared.join("data/hippocampus");
    for row in rows(data.join("index.csv")).iter().filter(|row| row["split"] == "train").take(8) {
        for file in ["images", "masks"].map(|folder| format!("{folder}/{}.nii.gz", row["id"])) {
            write(work.path().join("few").join(&file), std::fs::read(data.join(&file)).unwrap());
        }
    }
    succeed(work.path(), &["train", ".", "--recipe", "recipe.toml", "--out", "tiny"]);
    let report = scores(work.path(), &["few", "--model", "tiny"]);
    assert!(report["mean_label_dice"]["mean"].as_f64().unwrap() > 0.6, "{report}");
}

#[test]
fn a_killed_run_resumes_to_the_same_weights_and_another_seed_differs() {
    let work = prepare(LIMN, 1);
    let arguments = |out, seed| {
        ["train", ".", "--recipe", "recipe.toml", "--steps", "30", "--bits", "32", "--seed", seed, "--out", out]
    };
    succeed(work.path(), &arguments("whole", "1"));
    succeed(work.path(), &arguments("other", "2"));

    let mut run = command(work.path(), &arguments("killed", "1")).stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(run.stdout.take().unwrap()).lines();
    lines.find(|line| line.as_ref().unwrap().starts_with("step 6:")).unwrap().unwrap();
    run.kill().unwrap();
    run.wait().unwrap();
    assert_fails(work.path(), &arguments("killed", "2"), "other settings");
    assert!(succeed(work.path(), &arguments("killed", "1")).contains("Resuming at step"));

    let [whole, killed, other] = ["whole", "killed", "other"].map(|name| model(work.path().join(name)));
    assert!(whole == killed && whole != other);
    assert_fails(work.path(), &arguments("whole", "1"), "exists already");
}

#[test]
fn frozen_tensors_stay_as_they_were_and_the_rest_learn() {
    let work = prepare(LIMN, 1);
    let recipe = std::fs::read_to_string(work.path().join("recipe.toml")).unwrap();
    let freeze = |prefix: &str| {
        write(
            work.path().join("recipe.toml"),
            recipe.replace("batch = 8", &format!("batch = 8, frozen = [{prefix:?}]")),
        );
    };
    let arguments =
        |out, steps| ["train", ".", "--recipe", "recipe.toml", "--bits", "32", "--steps", steps, "--out", out];
    freeze("stem");
    succeed(work.path(), &arguments("before", "0"));
    succeed(work.path(), &arguments("after", "2"));
    let [before, after] = ["before", "after"].map(|name| model(work.path().join(name)).arrays);
    let change = |name: &str| {
        before[name].values.iter().zip(&after[name].values).map(|(a, b)| (a - b).abs()).fold(0.0, f32::max)
    };
    assert!(change("stem.0.weight") < 1e-6 && change("stages.0.0.conv_pw.weight") > 1e-4);

    freeze("steam");
    assert_fails(work.path(), &arguments("misspelt", "2"), "the frozen `steam`");
}

#[test]
fn a_bare_folder_fine_tunes_the_default_model_and_never_opens_test_images() {
    let work = tempdir().unwrap();
    shapes_data_set(&work.path().join("shapes"), 2);
    write(work.path().join("shapes/index.csv"), "id,split\n0,train\n1,train\n2,val\n3,test\n");
    write(work.path().join("shapes/images/3.png"), "not an image");
    let log = succeed(work.path(), &["train", "shapes", "--steps", "1", "--batch", "4", "--out", "mine.safetensors"]);
    assert!(log.contains("2 images to train on, 1 to validate on"), "{log}");

    let tuned = model(work.path().join("mine.safetensors"));
    assert_eq!(
        (&tuned.card.name[..], &tuned.card.tasks[..], tuned.card.labels.len()),
        ("mine", &["shapes".to_string()][..], 2)
    );
    let default = model(Path::new(env!("CARGO_MANIFEST_DIR")).join("../public/models/limn.safetensors"));
    let [before, after] = [&default, &tuned].map(|file| &file.arrays["stem.0.weight"].values);
    assert!(before != after && before.iter().zip(after).all(|(a, b)| (a - b).abs() < 0.01));
}

#[test]
fn fine_tuning_for_a_known_task_begins_with_all_that_the_model_knew_of_it() {
    let (Some(shared), work) = (shared(), tempdir().unwrap()) else { return };
    let data = shared.join("data/hc18");
    for row in rows(data.join("index.csv")).iter().filter(|row| row["split"] == "train").take(4) {
        for file in [format!("images/{}.jpg", row["id"]), format!("masks/{}.png", row["id"])] {
            write(work.path().join("heads").join(&file), std::fs::read(data.join(&file)).unwrap());
        }
    }
    succeed(work.path(), &["train", "heads", "--task", "fetal-head", "--steps", "0", "--bits", "32", "--out", "mine"]);
    let dice =
        |model| scores(work.path(), &["heads", "--task", "fetal-head", "--model", model])["dice"]["mean"].as_f64();
    assert!((dice("mine").unwrap() - dice("limn").unwrap()).abs() < 5e-4);
    assert_eq!(model(work.path().join("mine")).card.elliptical_tasks, ["fetal-head"]);
    let others = scores(work.path(), &[data.to_str().unwrap(), "--split", "val", "--model", "mine"]);
    assert!(others["dice"]["mean"].as_f64().unwrap() > 0.95, "four images must not narrow what it accepts: {others}");
}
