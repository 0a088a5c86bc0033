#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("not a safetensors file, or a damaged one ({0})")]
    Container(#[from] safetensors::SafeTensorError),
    #[error("not a PyTorch checkpoint that can be read ({0})")]
    Checkpoint(String),
    #[error("the file has no model card; `limn import` adds one to a checkpoint")]
    NoCard,
    #[error("the model file has format {0}, which needs a newer Limn")]
    NewerFormat(String),
    #[error("the model card is not valid: {0}")]
    Card(String),
    #[error("the tensor `{0}` is missing")]
    MissingTensor(String),
    #[error("the tensor `{name}` has the shape {found:?}, where the network needs {needed:?}")]
    Shape { name: String, found: Vec<usize>, needed: Vec<usize> },
    #[error("the tensor `{0}` holds something other than finite numbers")]
    NotNumbers(String),
    #[error("the model `{model}` has no task `{task}`; it has {}", known.join(", "))]
    UnknownTask { model: String, task: String, known: Vec<String> },
    #[error("the model `{0}` cannot guess the task, so one must be chosen")]
    TaskNeeded(String),
    #[error("the model `{0}` takes no clicks")]
    NoClicks(String),
    #[error("the engine failed: {0}")]
    Engine(String),
    #[error("cannot train: {0}")]
    Training(String),
}
