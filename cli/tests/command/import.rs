//! Checkpoints that were scored in PyTorch must score the same here.

use tempfile::tempdir;

use crate::*;

fn assert_near(found: &serde_json::Value, expected: f64) {
    assert!((found["mean"].as_f64().unwrap() - expected).abs() <= 0.005, "{found} is not {expected}");
}

#[test]
fn unext_checkpoints_keep_their_scores() {
    let (Some(shared), work) = (shared(), tempdir().unwrap()) else { return };
    for (task, data, dice, rate, expected) in
        [("skin", "isic2017", 0.826, "failure_rate", 0.243), ("breast", "busi", 0.676, "false_alarm_rate", 0.524)]
    {
        let checkpoint = shared.join(format!("checkpoints/unext_{task}.pth"));
        succeed(work.path(), &["import", text(&checkpoint), "--task", task, "--out", task]);
        let report = scores(work.path(), &[text(&shared.join("data").join(data)), "--model", task]);
        assert_near(&report["dice"], dice);
        assert_near(&report[rate], expected);
    }
}

#[test]
fn the_promptable_checkpoint_keeps_its_scores_and_a_wrong_card_names_a_tensor() {
    let (Some(shared), work) = (shared(), tempdir().unwrap()) else { return };
    let card = r#"
        name = "pilot"
        tasks = ["skin", "breast", "thyroid", "fetal-head"]
        labels = ["Lesion"]
        architecture = { kind = "limn", widths = [24, 48, 96], blocks = [1, 2] }
        preprocessing = { side = 224 }
    "#;
    write(work.path().join("card.toml"), card);
    write(work.path().join("wrong.toml"), card.replace("48", "56"));
    let checkpoint = shared.join("checkpoints/pilot.safetensors");
    assert_fails(
        work.path(),
        &["import", text(&checkpoint), "--card", "wrong.toml", "--out", "pilot"],
        "`lateral.1.0.weight`",
    );
    succeed(work.path(), &["import", text(&checkpoint), "--card", "card.toml", "--out", "pilot"]);
    let report = scores(work.path(), &[text(&shared.join("data/busi")), "--model", "pilot", "--clicks", "3"]);
    assert_eq!(report["tasks"]["breast"], 146);
    assert_near(&report["dice"], 0.754);
    assert_near(&report["dice_after_clicks"][0], 0.838);
    assert_near(&report["dice_after_clicks"][2], 0.910);
}
