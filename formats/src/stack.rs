//! A case's frames, whatever file they come from.

use std::io::{Read, Seek};
use std::ops::Range;
use std::sync::Arc;

use limn_imaging::{Image, Layout, Slice, Volume, Window};

use crate::dicom::series::{self, Member};
use crate::identify::{Format, identify};
use crate::limits::{check_frames, check_held, make_room};
use crate::pixels::{PLAIN, Pixels, full_window};
use crate::placement::Placement;
use crate::source::{self, ReadSeek};
use crate::{DecodeError, dicom, nifti, photo};

/// A photograph, a DICOM file, a DICOM series or a NIfTI volume.
///
/// DICOM frames are decoded when they are asked for, and kept only once a slice has cut across them. A photograph and
/// a NIfTI file's first volume are read at once.
pub struct Stack<R> {
    layout: Layout,
    origin: Origin,
    /// One for each of the origin's DICOM headers.
    files: Vec<(R, dicom::Frames)>,
    held: Vec<Option<Pixels>>,
}

/// Where a stack lies in the patient and which DICOM objects it is: what masks are aligned by, and what exports refer
/// to. The default, for a photograph or a clip, knows neither. A copy is cheap.
#[derive(Clone, Default)]
pub struct Origin {
    pub(crate) placement: Option<Arc<Placement>>,
    pub(crate) nifti: Option<nifti::Geometry>,
    /// One file with every frame, or one for each.
    pub(crate) dicom: Arc<[dicom::Header]>,
}

impl Origin {
    /// Which DICOM file holds a frame, and which of that file's frames it is.
    pub(crate) fn locate(&self, frame: u32) -> (usize, u32) {
        if self.dicom.len() == 1 { (0, frame) } else { (frame as usize, 0) }
    }
}

/// What [`Stack::open`] would give for a mask to be laid onto or exported by, without reading a photograph's pixels or a
/// NIfTI file's voxels. Only those tell such a file's window and whether it is in Hounsfield units, so it has neither.
pub fn describe<R: Read + Seek>(mut files: Vec<R>) -> Result<(Layout, Origin), DecodeError> {
    if let [file] = &mut files[..] {
        match identify(&source::head(file)?)? {
            Format::Photo(..) => return Ok((Layout::still(photo::upright_size(file)?), Origin::default())),
            Format::Nifti => return Ok(describe_nifti(&nifti::Reader::new(file)?)),
            Format::Dicom => {}
        }
    }
    Stack::open(files).map(|stack| (stack.layout, stack.origin))
}

fn describe_nifti(nifti::Reader { header, .. }: &nifti::Reader) -> (Layout, Origin) {
    let placement = header.geometry.placement(header.frames).map(Arc::new);
    let origin = Origin { placement, nifti: Some(header.geometry.clone()), ..Origin::default() };
    (header.geometry.layout(header.size, header.frames), origin)
}

impl<R: Read + Seek> Stack<R> {
    /// One file of any kind, told by its content, or the slices of one DICOM series in any order.
    pub fn open(files: Vec<R>) -> Result<Self, DecodeError> {
        let mut file = match <[R; 1]>::try_from(files) {
            Ok([file]) => file,
            Err(files) => return Self::series(files),
        };
        match identify(&source::head(&mut file)?)? {
            Format::Photo(..) => {
                let image = photo::read(&mut file)?;
                Ok(Self::whole(Layout::still(image.size()), Origin::default(), vec![Pixels::Colour(image)]))
            }
            Format::Nifti => Self::nifti(&mut file),
            Format::Dicom => {
                let header = dicom::Header::read(&mut file)?;
                let placement = header.placement();
                Self::dicom(vec![(header, file)], placement)
            }
        }
    }

    fn whole(layout: Layout, origin: Origin, frames: Vec<Pixels>) -> Self {
        Self { layout, origin, files: Vec::new(), held: frames.into_iter().map(Some).collect() }
    }

    fn nifti(file: &mut dyn ReadSeek) -> Result<Self, DecodeError> {
        let mut reader = nifti::Reader::new(file)?;
        make_room(reader.header.held_bytes)?;
        let frames: Vec<Pixels> = std::iter::from_fn(|| reader.next_frame().transpose()).collect::<Result<_, _>>()?;
        let window = frames[0].grey().map(|_| full_window(frames.iter().filter_map(Pixels::grey)));
        // NIfTI names no modality, but only CT has air at about -1000 beside tissue above 0.
        let hounsfield = window.is_some_and(|window| (-3100.0..-900.0).contains(&window.low) && window.high > 100.0);
        let (layout, origin) = describe_nifti(&reader);
        Ok(Self::whole(Layout { window, hounsfield, ..layout }, origin, frames))
    }

    fn series(files: Vec<R>) -> Result<Self, DecodeError> {
        check_frames(files.len() as u64)?;
        let mut slices = Vec::new();
        for mut file in files {
            if identify(&source::head(&mut file)?)? != Format::Dicom {
                return Err(DecodeError::NotASeries);
            }
            let header = dicom::Header::read(&mut file)?;
            slices.push((Member::of(&header).ok_or(DecodeError::NotASeries)?, (header, file)));
        }
        let placement = series::arrange(&mut slices).ok_or(DecodeError::NotASeries)?;
        Self::dicom(slices.into_iter().map(|(_, slice)| slice).collect(), Some(placement))
    }

    fn dicom(slices: Vec<(dicom::Header, R)>, placement: Option<Placement>) -> Result<Self, DecodeError> {
        let (mut headers, mut files) = (Vec::new(), Vec::new());
        for (header, mut file) in slices {
            let frames = dicom::Frames::open(&header, &mut file)?;
            files.push((file, frames));
            headers.push(header);
        }
        // The ends of a series are often outside the body, and would give a poor window.
        let middle = headers.len() / 2;
        let (file, frames) = &mut files[middle];
        let layout = dicom::describe(&headers[middle], frames, file, placement.as_ref())?;
        let origin = Origin { placement: placement.map(Arc::new), nifti: None, dicom: headers.into() };
        Ok(Self { held: (0..layout.frames).map(|_| None).collect(), layout, origin, files })
    }

    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    pub fn origin(&self) -> &Origin {
        &self.origin
    }

    /// A frame as it is stored, in the layout's window unless another is given.
    pub fn frame(&mut self, index: u32, window: Option<Window>) -> Result<Image, DecodeError> {
        let window = self.window(window);
        match self.held.get(index as usize).ok_or(DecodeError::NoSuchFrame(index))? {
            Some(pixels) => Ok(pixels.show(window)),
            None => Ok(self.decode(index)?.into_image(window)),
        }
    }

    /// Any cut that the layout gives. The first one across the frames decodes them all.
    pub fn slice(&mut self, slice: Slice, window: Option<Window>) -> Result<Image, DecodeError> {
        if slice.is_frame() {
            return self.frame(slice.index(), window);
        }
        if slice.normal() == 2 && slice.index() >= self.layout.frames {
            return Err(DecodeError::NoSuchFrame(slice.index()));
        }
        let crossed = if slice.normal() == 2 { slice.index()..slice.index() + 1 } else { 0..self.layout.frames };
        self.hold(crossed)?;
        let (window, width) = (self.window(window), self.layout.size.width as usize);
        Ok(Image::from_fn(slice.size(), |x, y| {
            let [column, row, frame] = slice.voxel(x, y).map(|place| place as usize);
            self.held[frame].as_ref().map_or([0; 3], |pixels| pixels.show_one(row * width + column, window))
        }))
    }

    /// Every voxel's value, before any window.
    pub fn volume(&mut self) -> Result<Volume, DecodeError> {
        self.hold(0..self.layout.frames)?;
        make_room(self.layout.extent().map(u64::from).iter().product::<u64>() * size_of::<f32>() as u64)?;
        Ok(Volume::new(&self.layout, |[column, row, frame]| {
            let index = row as usize * self.layout.size.width as usize + column as usize;
            self.held[frame as usize].as_ref().map_or(0.0, |pixels| pixels.value(index))
        }))
    }

    /// Decodes some frames and keeps them, if there would be room for all.
    fn hold(&mut self, wanted: Range<u32>) -> Result<(), DecodeError> {
        let frame_bytes = self.files.first().map_or(0, |(_, frames)| frames.frame_bytes());
        check_held(frame_bytes * u64::from(self.layout.frames))?;
        let missing: Vec<u32> = wanted.filter(|&index| self.held[index as usize].is_none()).collect();
        make_room(frame_bytes * missing.len() as u64)?;
        for index in missing {
            self.held[index as usize] = Some(self.decode(index)?);
        }
        Ok(())
    }

    fn window(&self, chosen: Option<Window>) -> Window {
        chosen.or(self.layout.window).unwrap_or(PLAIN)
    }

    fn decode(&mut self, index: u32) -> Result<Pixels, DecodeError> {
        let (file, frame) = self.origin.locate(index);
        let (reader, frames) = &mut self.files[file];
        frames.read(&self.origin.dicom[file], reader, frame)
    }
}
