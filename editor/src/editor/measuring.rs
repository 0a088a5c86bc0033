//! Rulers, the scale, and the scan area.

use limn_imaging::{Calibration, ImagePoint, Rect, Spacing};

use super::Editor;

impl Editor {
    /// The open slice's calibration, and its pixels' height over their width.
    pub fn scale(&self) -> (Calibration, f64) {
        self.layout.scale_on(self.document().slice(), &self.document().calibration(&self.layout))
    }

    /// The open slice's rulers, with the gesture under way.
    pub fn rulers(&self) -> Vec<[ImagePoint; 2]> {
        self.gesture.as_ref().and_then(|gesture| gesture.rulers()).unwrap_or_else(|| self.document().rulers())
    }

    pub(super) fn set_rulers(&mut self, rulers: Vec<[ImagePoint; 2]>) {
        if rulers != self.document().rulers() {
            self.change(|document| {
                let cut = document.cut();
                document.details.rulers.retain(|(other, _)| *other != cut);
                document.details.rulers.extend(rulers.into_iter().map(|ends| (cut, ends)));
            });
        }
    }

    /// Whether there is a ruler that a scale can be taken from. One through a volume's frames says nothing of them.
    pub fn can_calibrate(&self) -> bool {
        self.document().slice().normal() == 2 && !self.document().rulers().is_empty()
    }

    /// Sets the case's scale, given the true length of the latest ruler.
    pub fn calibrate(&mut self, millimetres: f64) {
        let Some(&[from, to]) = self.document().rulers().last().filter(|_| self.can_calibrate()) else { return };
        let [x, y] = self.document().slice().pick([1.0, self.layout.aspect, 1.0]);
        let step = millimetres / Spacing { x, y }.length(from, to);
        if let Some(spacing) = Spacing::new(step, step * self.layout.aspect) {
            self.change(|document| document.details.spacing = Some(spacing));
        }
    }

    /// Goes back to the file's scale, if it has one.
    pub fn forget_calibration(&mut self) {
        self.change(|document| document.details.spacing = None);
    }

    pub(super) fn set_scan_area(&mut self, area: Rect) {
        if self.layout.is_volume() {
            self.refusal = Some("A volume is always outlined whole.");
        } else if area != self.document().scan_area() {
            let whole = Rect::whole(self.layout.size);
            self.unanswered.clear();
            self.change(|document| {
                (document.details.scan_area, document.details.correction) = ((area != whole).then_some(area), None);
            });
        }
    }
}
