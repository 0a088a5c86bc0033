use burn::tensor::{Device, Tensor};

use crate::Error;
use crate::ops::{Activation, Kernel, Window, convolve, max_pool, upsample};

/// Where a model's arithmetic is done.
#[derive(Clone, Debug)]
pub struct Engine {
    device: Device,
}

impl Engine {
    pub fn cpu() -> Self {
        Self { device: Device::flex() }
    }

    /// The fastest adapter that wgpu finds. A process can ask for it once; clone the engine to share it.
    #[cfg(feature = "gpu")]
    pub async fn gpu() -> Result<Self, Error> {
        let device = Device::wgpu_options().init_async().await.map_err(|error| Error::Engine(error.to_string()))?;
        Ok(Self { device })
    }

    /// Runs each of the CPU's kernels on zeros. A browser optimises a function only once it has been busy for a while,
    /// and this lets it do so while a model is on its way.
    pub fn warm_up() {
        let device = Device::flex();
        let steps = || Some(vec![1.0; 32]);
        for (window, inputs, steps) in
            [(Window::POINT, 32, steps()), (Window::depthwise(3, 1), 1, None), (Window::dense(3, 1), 32, None)]
        {
            let kernel = Kernel::new(Tensor::ones([window.side, window.side, inputs, 32], &device), window, steps);
            let map = convolve(Tensor::zeros([1, 32, 32, 32], &device), &kernel, None, None, Activation::HardSwish);
            upsample(max_pool(map), None, Activation::Relu);
        }
    }

    pub(crate) fn device(&self) -> &Device {
        &self.device
    }
}

/// Waits for a tensor's values. A GPU that has failed can give anything, so they are checked to be numbers.
pub(crate) async fn read<const D: usize>(tensor: Tensor<D>) -> Result<Vec<f32>, Error> {
    let data = tensor.into_data_async().await.map_err(|error| Error::Engine(error.to_string()))?;
    let values: Vec<f32> = data.try_into_vec().map_err(|error| Error::Engine(error.to_string()))?;
    if values.iter().all(|value| value.is_finite()) {
        Ok(values)
    } else {
        Err(Error::Engine("its output is not finite".into()))
    }
}

/// The CPU, and the GPU too where the crate is built for one.
#[cfg(test)]
pub(crate) fn test_engines() -> &'static [Engine] {
    static ENGINES: std::sync::LazyLock<Vec<Engine>> = std::sync::LazyLock::new(|| {
        vec![
            Engine::cpu(),
            #[cfg(feature = "gpu")]
            pollster::block_on(Engine::gpu()).unwrap(),
        ]
    });
    &ENGINES
}
