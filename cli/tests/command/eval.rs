use limn_model::ModelFile;
use tempfile::tempdir;

use crate::*;

fn shipped() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../public/models")
}

#[test]
fn shipped_files_score_what_their_cards_say() {
    let Some(shared) = shared() else { return };
    let listings: Vec<serde_json::Value> =
        serde_json::from_slice(&std::fs::read(shipped().join("index.json")).unwrap()).unwrap();
    for listing in listings {
        let card = ModelFile::from_bytes(&std::fs::read(shipped().join(listing["file"].as_str().unwrap())).unwrap())
            .unwrap()
            .card;
        assert_eq!((&listing["name"], &listing["tasks"]), (&card.name.clone().into(), &card.tasks.clone().into()));
        assert_eq!(listing["volumes"] == true, card.takes_volumes());
        assert_eq!(listing["needs_task"] == true, card.check_task(None).is_err());
        assert!(card.tasks.iter().all(|task| card.scores.iter().any(|score| score.task == *task)), "{listing}");
        for score in &card.scores {
            let report = scores(
                &shared.join("data"),
                &[&score.data, "--model", &card.name, "--task", &score.task, "--split", &score.split],
            );
            let dice = &report[if card.labels.len() > 1 { "mean_label_dice" } else { "dice" }];
            assert!((dice["mean"].as_f64().unwrap() - score.dice).abs() < 0.001, "{score:?}: {report}");
        }
    }
}

#[test]
fn an_index_as_a_spreadsheet_saves_it_gives_the_same_scores() {
    let work = tempdir().unwrap();
    shapes_data_set(work.path(), 1);
    let score = |index: &str| {
        write(work.path().join("index.csv"), index);
        scores(work.path(), &[".", "--task", "skin"])
    };
    let clean = score("id,split\n1,test\n2,train\n3,test\n");
    assert_eq!(clean["with_lesion"], 2);
    assert_eq!(score("\u{feff}ID;Split\r\n1;Test\r\n2;train\r\n;\r\n3 ; test\r\n"), clean);
    assert_eq!(score("Our cases\n\nid\tsplit\n1\ttest\n2\ttrain\n3\ttest"), clean);
}

#[test]
fn a_broken_data_set_is_explained() {
    let work = tempdir().unwrap();
    shapes_data_set(work.path(), 1);
    std::fs::remove_file(work.path().join("masks/4_mask.png")).unwrap();
    write(work.path().join("masks/5_mask.png"), limn_formats::encode_mask(&Mask::empty(Size::square(8)), 1));
    for (index, message) in [
        ("id,split\n1,tset\n", "line 2: the split `tset`"),
        ("id\n1\n1\n", "listed twice"),
        ("name\n1\n", "no column named `id`"),
        ("id\n99\n", "`99`, which is not in images/"),
        ("id\n4\n", "4.png has no mask"),
        ("id\n5\n", "the mask is 8×8 pixels, and its image 80×64"),
    ] {
        write(work.path().join("index.csv"), index);
        assert_fails(work.path(), &["eval", "."], message);
    }
}

#[test]
fn the_shipped_models_are_small_downloads() {
    let file = |name: &str| std::fs::read(shipped().join(format!("{name}.safetensors"))).unwrap();
    let mut compressed = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::best());
    std::io::copy(&mut &file("limn")[..], &mut compressed).unwrap();
    assert!(compressed.finish().unwrap().len() <= 3_500_000);
    for (name, megabytes) in [("citnet-t", 12), ("transunet", 8), ("segtran", 8), ("nnformer", 8)] {
        assert!(file(name).len() <= megabytes * 1_000_000, "{name}");
    }
}

#[test]
fn endoscopy_is_turned_away_and_other_clinics_are_not() {
    let Some(shared) = shared() else { return };
    let turned_away = |data| scores(&shared.join("data"), &[data])["turned_away"].as_u64().unwrap();
    assert!(turned_away("kvasir_seg") >= 90, "of 100");
    assert!(turned_away("ham10000") + turned_away("bus_uclm") <= 15, "of 752");
}
