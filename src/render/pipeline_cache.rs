//! The pipelines that have been compiled for one device. One thread can so compile them for another.

use std::sync::Mutex;

use rustc_hash::FxHashMap;

#[derive(Default)]
pub struct PipelineCache {
    pub compute: Compiled<wgpu::ComputePipeline>,
    pub render: Compiled<wgpu::RenderPipeline>,
}

impl super::Gpu {
    /// Frees the pipelines that no renderer holds.
    pub fn forget_pipelines(&self) {
        self.pipelines.compute.0.lock().expect("never poisoned").clear();
        self.pipelines.render.0.lock().expect("never poisoned").clear();
    }
}

/// Pipelines under a description of all that they were made from.
pub struct Compiled<T>(Mutex<FxHashMap<String, T>>);

impl<T> Default for Compiled<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T: Clone> Compiled<T> {
    /// The lock is not held while `compile` runs, so no thread waits for another's pipeline.
    pub fn get_or_compile(&self, description: String, compile: impl FnOnce() -> T) -> T {
        let lock = || self.0.lock().expect("never poisoned");
        if let Some(pipeline) = lock().get(&description) {
            return pipeline.clone();
        }
        let pipeline = compile();
        #[cfg(test)]
        COMPILED_BY_THIS_THREAD.with(|count| count.set(count.get() + 1));
        lock().insert(description, pipeline.clone());
        pipeline
    }
}

#[cfg(test)]
thread_local! {
    pub static COMPILED_BY_THIS_THREAD: std::cell::Cell<usize> = const { std::cell::Cell::new(0) };
}
