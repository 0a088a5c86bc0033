use super::*;

/// `make.py` beside them says what each holds.
pub fn fixture(name: &str) -> Vec<u8> {
    std::fs::read(format!("{}/fixtures/pytorch/{name}.pth", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

const FORMS: [&str; 5] = ["nested", "deflated", "protocol4", "legacy", "module"];

#[test]
fn every_way_of_saving_gives_the_same_weights_and_runs_no_code() {
    let expected = Arrays::from([
        ("0.weight".into(), Array::new(vec![2, 3], vec![2.0, 4.0, 6.0, 3.0, 5.0, 7.0])),
        ("0.bias".into(), Array::new(vec![2], vec![0.5, -2.0])),
    ]);
    for form in FORMS {
        assert_eq!(read_checkpoint(&fixture(form), usize::MAX).unwrap(), expected, "{form}");
    }
    assert!(!std::path::Path::new("trap").exists());
}

#[test]
fn a_changed_value_is_noticed_and_its_tensor_named() {
    let mut bytes = fixture("nested");
    let seven = bytes.windows(8).position(|window| window == bytemuck::cast_slice::<f32, u8>(&[6.0, 7.0])).unwrap();
    bytes[seven] ^= 1;
    assert_eq!(
        read_checkpoint(&bytes, usize::MAX).unwrap_err().to_string(),
        "the tensor `0.weight` is damaged or cut off"
    );
}

#[test]
fn no_cut_or_flipped_bit_gives_more_values_than_the_file_could_hold() {
    for bytes in FORMS.map(fixture) {
        let cuts = (0..bytes.len()).map(|length| bytes[..length].to_vec());
        let flips = (0..8 * bytes.len()).map(|bit| {
            let mut flipped = bytes.clone();
            flipped[bit / 8] ^= 1 << (bit % 8);
            flipped
        });
        for arrays in cuts.chain(flips).filter_map(|damaged| read_checkpoint(&damaged, usize::MAX).ok()) {
            assert!(arrays.values().all(|array| array.shape.iter().product::<usize>() == array.values.len()));
            assert!(arrays.values().map(|array| array.values.len()).sum::<usize>() <= 2 * bytes.len());
        }
    }
}
