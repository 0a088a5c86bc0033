#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("not a safetensors file, or a damaged one ({0})")]
    Container(#[from] safetensors::SafeTensorError),
    #[error("not a PyTorch checkpoint that can be read ({0})")]
    Checkpoint(String),
    #[error("the tensor `{0}` is damaged or cut off")]
    DamagedTensor(String),
    #[error("it has more than the {0:.0} million weights that there is room for on this device")]
    ManyWeights(f64),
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
    #[error("the tensor `{name}` has the shape {found:?}, which the network has no use for")]
    Axes { name: String, found: Vec<usize> },
    #[error("it is not a checkpoint of UNeXt, TransUNet, Segtran or nnFormer; its first tensor is `{0}`")]
    UnknownNetwork(String),
    #[error("the tensor `{0}` holds something other than finite numbers")]
    NotNumbers(String),
    #[error("the model `{model}` has no task `{task}`; it has {}", known.join(", "))]
    UnknownTask { model: String, task: String, known: Vec<String> },
    #[error("the model `{0}` cannot guess the task, so one must be chosen")]
    TaskNeeded(String),
    #[error("the model `{0}` takes no clicks")]
    NoClicks(String),
    #[error("the model `{0}` is for volumes, and this is not one")]
    VolumesOnly(String),
    #[error("the model `{0}` is for single images")]
    ImagesOnly(String),
    #[error("the volume is {length:.0} mm long, and the model is for crops of up to {limit:.0} mm")]
    LongVolume { length: f32, limit: f32 },
    #[error("at the model's spacing the volume has {millions:.0} million voxels, and the limit is {limit:.0} million")]
    LargeVolume { millions: f64, limit: f64 },
    #[error("the engine failed: {0}")]
    Engine(String),
    #[error("cannot train: {0}")]
    Training(String),
}
