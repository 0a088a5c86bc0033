"""Made-up DICOM objects, as a scanner would write them."""

import numpy as np
from pydicom import Dataset, FileMetaDataset, uid

# Every identifying value holds this, so that a test can search exports for it.
SECRET = "Zzyzx"


def image(pixels, photometric="MONOCHROME2", bits=None, modality="OT", sop_class=uid.SecondaryCaptureImageStorage):
    """`pixels` is frames, rows, columns and, for colour, channels."""
    data = Dataset()
    data.file_meta = FileMetaDataset()
    data.file_meta.TransferSyntaxUID = uid.ExplicitVRLittleEndian
    data.SOPClassUID, data.Modality, data.SpecificCharacterSet = sop_class, modality, "ISO_IR 100"
    data.SOPInstanceUID, data.SeriesInstanceUID, data.StudyInstanceUID = (uid.generate_uid() for _ in range(3))
    data.PatientName, data.PatientID = f"{SECRET}^Zoë", f"{SECRET}1"
    data.InstitutionName, data.PatientAddress = f"{SECRET} clinic", f"{SECRET} Road"
    data.PatientBirthDate, data.PatientSex, data.StudyDate, data.StudyTime = "19700101", "F", "20200101", "120000"
    data.StudyID, data.AccessionNumber, data.ReferringPhysicianName = "1", "", ""
    frames, data.Rows, data.Columns = pixels.shape[:3]
    if frames > 1:
        data.NumberOfFrames = frames
    data.PhotometricInterpretation, data.SamplesPerPixel = photometric, 3 if pixels.ndim == 4 else 1
    if pixels.ndim == 4:
        data.PlanarConfiguration = 0
    data.BitsAllocated = 8 * pixels.itemsize
    data.BitsStored = bits or data.BitsAllocated
    data.HighBit, data.PixelRepresentation = data.BitsStored - 1, int(pixels.dtype.kind == "i")
    data.add_new("PixelData", "OB" if pixels.itemsize == 1 else "OW", pixels.tobytes())
    return data


def ultrasound(pixels, *regions):
    """A region is its left, top, right and bottom, and its centimetres a pixel."""
    kind = uid.UltrasoundMultiFrameImageStorage if len(pixels) > 1 else uid.UltrasoundImageStorage
    data = image(pixels, modality="US", sop_class=kind)
    data.SequenceOfUltrasoundRegions = []
    for *corners, step in regions:
        item = Dataset()
        item.RegionSpatialFormat, item.PhysicalUnitsXDirection, item.PhysicalUnitsYDirection = 1, 3, 3
        item.RegionLocationMinX0, item.RegionLocationMinY0, item.RegionLocationMaxX1, item.RegionLocationMaxY1 = corners
        item.PhysicalDeltaX = item.PhysicalDeltaY = step
        data.SequenceOfUltrasoundRegions.append(item)
    return data


def series(voxels, affine):
    """CT slices of frames, rows and columns. `affine` takes a column, row and frame to DICOM's coordinates."""
    shared = {name: uid.generate_uid() for name in ["SeriesInstanceUID", "StudyInstanceUID", "FrameOfReferenceUID"]}
    spacing = np.linalg.norm(affine[:3, :3], axis=0)
    slices = [image(frame[None], modality="CT", sop_class=uid.CTImageStorage) for frame in voxels]
    for index, data in enumerate(slices):
        data.update(shared)
        data.InstanceNumber, data.SliceThickness = index + 1, round(spacing[2], 6)
        data.PixelSpacing = list(spacing[[1, 0]].round(6))
        data.ImageOrientationPatient = list((affine[:3, :2] / spacing[:2]).T.ravel().round(8))
        data.ImagePositionPatient = list((affine @ [0, 0, index, 1])[:3].round(4))
    return slices


def save(data, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    data.save_as(path, enforce_file_format=True)
