"""Writes files for Limn to read into a folder, with pydicom, highdicom, nibabel and pycocotools."""

import copy
import itertools
import json
import sys
from pathlib import Path

import highdicom
import nibabel
import numpy as np
from pycocotools import mask as coco
from pydicom.sr.coding import Code

import pixel_encodings
import scanner

random = np.random.default_rng(2)
TO_NIFTI = np.diag([-1, -1, 1, 1])


def oblique():
    """Unequal sides, turned about two axes, with frames that run against the normal."""
    affine = np.eye(4)
    affine[:3, :3] = nibabel.eulerangles.euler2mat(0.3, 0, 0.2) @ np.diag([0.7, 0.9, -2.5])
    affine[:3, 3] = [-31.5, 12.25, 80]
    return affine


def segmentation(sources, labels, kind="BINARY", **options):
    tissue = Code("85756007", "SCT", "Tissue")
    red = highdicom.color.CIELabColor(53.24, 80.09, 67.2)
    described = [
        highdicom.seg.SegmentDescription(number, name, tissue, tissue, "MANUAL", display_color=red)
        for number, name in [(1, "Läsion"), (2, "other")]
    ]
    uids = {"series_instance_uid": highdicom.UID(), "sop_instance_uid": highdicom.UID()}
    names = dict.fromkeys(["manufacturer", "manufacturer_model_name", "software_versions", "device_serial_number"], "x")
    return highdicom.seg.Segmentation(
        sources, labels, kind, described, series_number=2, instance_number=1, **uids, **names, **options
    )


def volumes(folder):
    """One volume as NIfTI and as DICOM, and one mask of it in many forms. `labels.raw` is that mask as stored."""
    (folder / "masks").mkdir(parents=True)
    voxels, affine = random.integers(-900, 900, (5, 18, 21), np.int16), oblique()
    labels = np.zeros(voxels.shape, np.uint8)
    labels[1:4, 2:15, 3:17] = random.integers(0, 3, (3, 13, 14))
    (folder / "labels.raw").write_bytes(labels.tobytes())

    image = nibabel.Nifti1Image(voxels.T, TO_NIFTI @ affine)
    image.set_qform(image.affine, 1)
    image.header["descrip"] = image.header["db_name"] = scanner.SECRET
    image.to_filename(folder / "image.nii.gz")
    nibabel.Nifti2Image(voxels.T.astype(np.float32), image.affine).to_filename(folder / "second-contrast.nii")
    slices = scanner.series(voxels, affine)
    for index, data in enumerate(slices):
        scanner.save(data, folder / f"series/{index}.dcm")

    mask = nibabel.Nifti1Image(labels.T, image.affine)
    orders = itertools.product(itertools.permutations(range(3)), itertools.product([1, -1], repeat=3))
    for index, order in enumerate(orders):
        mask.as_reoriented(np.transpose(order)).to_filename(folder / f"masks/turned-{index}.nii")
    mask.slicer[3:17, 2:15, 1:4].to_filename(folder / "masks/cropped.nii")
    nibabel.Nifti1Image(labels.T.astype(float), np.eye(4)).to_filename(folder / "masks/identity.nii")
    mask.slicer[::2].to_filename(folder / "coarser.nii")
    mask.slicer[:, :, ::2].to_filename(folder / "thicker.nii")

    for kind in ["BINARY", "FRACTIONAL", "LABELMAP"]:
        segmentation(slices, labels, kind).save_as(folder / f"masks/{kind}.dcm")
    twice = segmentation(slices, labels)
    for frame in twice.PerFrameFunctionalGroupsSequence:
        frame.DerivationImageSequence.insert(0, copy.deepcopy(frame.DerivationImageSequence[0]))
        frame.DerivationImageSequence[0].SourceImageSequence[0].ReferencedSOPInstanceUID = highdicom.UID()
    twice.save_as(folder / "masks/also-from-other-images.dcm")
    padded = segmentation(slices, labels, "LABELMAP")
    padded.PixelData = padded.PixelData.replace(b"\0", b"\3")
    padded.SegmentSequence[0].SegmentNumber = padded.PixelPaddingValue = 3
    padded.save_as(folder / "masks/background-3.dcm")
    unused_rows = mask.as_reoriented([[0, -1], [1, 1], [2, 1]])
    unused_rows.set_qform(unused_rows.affine, 1)
    unused_rows.set_sform(np.eye(4), 0)
    unused_rows.to_filename(folder / "masks/qform-only.nii")
    volume = highdicom.Volume(labels, affine[:, [2, 1, 0, 3]], "PATIENT", slices[0].FrameOfReferenceUID)
    segmentation(slices, volume.flip_spatial([1, 2])).save_as(folder / "masks/flipped.dcm")
    segmentation(slices, volume.permute_spatial_axes([1, 2, 0])).save_as(folder / "masks/coronal.dcm")

    loop = scanner.ultrasound(random.integers(0, 255, voxels.shape, np.uint8), (1, 1, 19, 16, 0.02))
    loop.FrameTimeVector = [0, 40, 40, 40, 40]
    loop.SpecificCharacterSet, loop.PatientName = ["", "ISO 2022 IR 149"], "Hong^Gildong=洪^吉洞=홍^길동"
    loop.LossyImageCompression, loop.LossyImageCompressionRatio = "01", [8, 2.5]
    loop.LossyImageCompressionMethod = ["ISO_10918_1", "ISO_15444_1"]
    scanner.save(loop, folder / "loop.dcm")
    still = scanner.ultrasound(loop.pixel_array[:1])
    scanner.save(still, folder / "still.dcm")
    segmentation([still], labels[1:2]).save_as(folder / "still-seg.dcm")
    images, annotations = [], []
    for frame, flat in enumerate(labels):
        images.append({"id": frame, "file_name": f"loop_frame{frame + 1:04}.png"})
        for label in [1, 2]:
            lengths = coco.encode(np.asfortranarray(flat == label))
            lengths["counts"] = lengths["counts"].decode()
            annotations.append({"image_id": frame, "category_id": label, "segmentation": lengths})
    (folder / "loop.json").write_text(json.dumps({"images": images, "annotations": annotations}))


def scales(folder):
    def screen(width, height, *regions):
        return scanner.ultrasound(np.zeros((1, height, width), np.uint8), *regions)

    scanner.save(screen(200, 100, (0, 0, 99, 99, 0.01), (100, 0, 199, 99, 0.03)), folder / "two-regions.dcm")
    near, far = screen(200, 100, (0, 0, 199, 99, 0.01)), screen(200, 100, (0, 0, 199, 99, 0.02))
    far.SeriesInstanceUID = near.SeriesInstanceUID
    for position, data in enumerate([near, far]):
        data.PixelSpacing, data.ImageOrientationPatient = [1, 1], [1, 0, 0, 0, 1, 0]
        data.ImagePositionPatient = [0, 0, position]
        scanner.save(data, folder / f"zoom-{position}.dcm")
    # The screen was 200×150.
    scanner.save(screen(180, 135, (20, 10, 199, 120, 0.01)), folder / "shrunk-a-little.dcm")
    scanner.save(screen(200, 90, (20, 10, 199, 120, 0.01)), folder / "cropped.dcm")
    tall = scanner.image(np.zeros((1, 100, 200), np.uint8))
    tall.PixelSpacing = [0.4, 0.1]
    scanner.save(tall, folder / "tall-pixels.dcm")
    tall.ImagerPixelSpacing = tall.PixelSpacing
    scanner.save(tall, folder / "magnified.dcm")
    # Each slice is 4 mm above the last, and 3 mm along.
    sheared = np.array([[1, 0, 0, 0], [0, 1, 3, 0], [0, 0, 4, 0], [0, 0, 0, 1]])
    nibabel.Nifti1Image(np.zeros((4, 4, 4), np.uint8), sheared).to_filename(folder / "tilted.nii")


if __name__ == "__main__":
    root = Path(sys.argv[1])
    pixel_encodings.write(root / "encodings")
    volumes(root / "volumes")
    scales(root / "scales")
