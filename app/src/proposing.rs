//! Asks one model about one case, whether it takes images or volumes.

use limn_imaging::{Layout, Proposal, Suggestion, VolumeSuggestion};
use limn_protocol::engine::{Request, Subject};
use limn_protocol::files;
use web_sys::Blob;

use crate::app::{App, Run};
use crate::case::Case;
use crate::catalogue::Entry;
use crate::survey::Lane;

impl App {
    /// With `keep`, the engine gets ready for clicks.
    pub async fn propose(
        self,
        (case, layout): (Case, &Layout),
        entry: &Entry,
        subject: &Subject,
        keep: bool,
        lane: Option<&Lane>,
    ) -> Result<(Proposal, Run), String> {
        let (engines, spare) = (self.engines(), lane.map(|lane| &lane.engine));
        let run = |engine, milliseconds| Run { engine, model: entry.name.clone(), milliseconds };
        if !engines.load(&entry.file).await?.takes_volumes {
            let request = Request::Analyse { subject: subject.clone(), keep };
            let (answer, engine) = engines.run_on::<Suggestion>(spare, &entry.file, &request, &[]).await?;
            return Ok((Proposal::Slice(answer.value), run(engine, answer.milliseconds)));
        }
        if !layout.is_volume() {
            return Err(format!("the model {} is for volumes, and this is not one", entry.name));
        }
        let ((), volume): (_, Vec<Blob>) =
            self.files().ask_with(&files::Request::Volume(case.input()), &[case.file()]).await?;
        let request =
            Request::AnalyseVolume { file: entry.file.clone(), layout: layout.clone(), task: subject.task.clone() };
        let (answer, engine) =
            engines.run_on::<Result<VolumeSuggestion, String>>(spare, &entry.file, &request, &volume).await?;
        Ok((Proposal::Volume(answer.value?), run(engine, answer.milliseconds)))
    }
}
