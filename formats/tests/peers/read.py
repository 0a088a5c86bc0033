"""Reads an export as other tools do. Prints, for each format, the labels of each file or frame as rows of digits."""

import contextlib
import json
import sys
from pathlib import Path

import cv2
import highdicom
import nibabel
import numpy as np
import pydicom
from PIL import Image, ImageDraw
from pycocotools import mask as coco_mask
from pycocotools.coco import COCO


def coco(folder):
    data = COCO(folder / "coco/annotations.json")
    for image in data.imgs.values():
        assert Image.open(folder / "coco" / image["file_name"]).size == (image["width"], image["height"])
        labels = np.zeros((image["height"], image["width"]), np.uint8)
        for annotation in data.imgToAnns[image["id"]]:
            lengths = annotation["segmentation"]
            assert annotation["area"] == coco_mask.area(lengths)
            assert annotation["bbox"] == list(coco_mask.toBbox(lengths))
            labels[data.annToMask(annotation) > 0] = annotation["category_id"]
        yield Path(image["file_name"]).stem, labels


def labelme(folder):
    """LabelMe draws each polygon with Pillow, outline and all."""
    names = class_names(folder)
    for path in (folder / "labelme").rglob("*.json"):
        document = json.loads(path.read_text())
        labels = Image.new("L", (document["imageWidth"], document["imageHeight"]))
        assert Image.open(path.parent / document["imagePath"]).size == labels.size
        for shape in document["shapes"]:
            assert shape["shape_type"] == "polygon" and len(shape["points"]) > 2
            value = names.index(shape["label"]) + 1
            ImageDraw.Draw(labels).polygon([tuple(point) for point in shape["points"]], outline=value, fill=value)
        yield path.stem, np.array(labels)


def class_names(folder):
    return json.loads((folder / "yolo/data.yaml").read_text().split("names:", 1)[1])


def yolo(folder):
    """Ultralytics scales each polygon, truncates it to whole pixels, and fills it with OpenCV."""
    for path in (folder / "yolo/labels").rglob("*.txt"):
        size = Image.open(folder / "yolo/images" / path.relative_to(folder / "yolo/labels").with_suffix(".png")).size
        labels = np.zeros(size[::-1], np.uint8)
        for category, *shares in map(str.split, path.read_text().splitlines()):
            assert len(shares) >= 6
            corners = (np.array(shares, np.float32).reshape(-1, 2) * size).astype(np.int32)
            cv2.fillPoly(labels, [corners], int(category) + 1)
        yield path.stem, labels


def frames(stem, stack):
    return ((stem if len(stack) == 1 else f"{stem}_frame{index + 1:04}", flat) for index, flat in enumerate(stack))


def nifti(folder, sources):
    for path in folder.rglob("*_mask.nii.gz"):
        mask, stem = nibabel.load(path), path.name.removesuffix("_mask.nii.gz")
        if stem in ["image", "series"]:
            affine = nibabel.load(sources / "image.nii.gz").affine
            for form, code in [mask.get_sform(coded=True), mask.get_qform(coded=True)]:
                assert code > 0 and np.allclose(form, affine, atol=1e-3), (stem, form, affine)
        yield from frames(stem, np.asarray(mask.dataobj).T)


def segmentation(folder, sources):
    for path in folder.rglob("*_seg.dcm"):
        stem, found = path.name.removesuffix("_seg.dcm"), highdicom.seg.segread(path)
        images = [pydicom.dcmread(file) for file in sorted([*sources.glob(f"{stem}.dcm"), *sources.glob(f"{stem}/*")])]
        assert (found.PatientName, found.StudyInstanceUID) == (images[0].PatientName, images[0].StudyInstanceUID)
        assert [segment.SegmentLabel for segment in found.SegmentSequence] == class_names(folder)
        for keyword in ["LossyImageCompressionRatio", "LossyImageCompressionMethod"]:
            assert found.get(keyword) == images[0].get(keyword)
        indices = [
            frame.FrameContentSequence[0].DimensionIndexValues for frame in found.PerFrameFunctionalGroupsSequence
        ]
        assert all(set(values) == set(range(1, max(values) + 1)) for values in zip(*indices, strict=True))
        uids = [image.SOPInstanceUID for image in images]
        options = {"combine_segments": True, "assert_missing_frames_are_empty": True}
        if len(images) == 1:
            stack = found.get_pixels_by_source_frame(uids[0], range(1, images[0].NumberOfFrames + 1), **options)
        else:
            stack = found.get_pixels_by_source_instance(uids, **options)
            volume = highdicom.get_volume_from_series(images)
            by_position = found.get_volume(combine_segments=True).match_geometry(volume, tol=1e-3).array
            assert np.array_equal(by_position, stack) or np.array_equal(by_position, stack[::-1])
        yield from frames(stem, stack)


if __name__ == "__main__":
    folder, sources = map(Path, sys.argv[1:])
    readers = {"coco": coco(folder), "labelme": labelme(folder), "yolo": yolo(folder)}
    readers |= {"nifti": nifti(folder, sources), "dicom-seg": segmentation(folder, sources)}
    # pycocotools prints its progress.
    with contextlib.redirect_stdout(sys.stderr):
        found = {
            name: {stem: ["".join(map(str, row)) for row in labels] for stem, labels in reader}
            for name, reader in readers.items()
        }
    print(json.dumps(found))
