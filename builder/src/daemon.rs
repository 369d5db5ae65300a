use crate::error::Result;
use shaderd_protocol::{ByteBuf, Job, JobResult, Message, WirePath};

/// The name and reflection of each of a pipeline's shaders.
pub type Stages = Vec<(WirePath, ByteBuf)>;

/// What a client's builder asks over the socket.
pub trait Daemon {
    fn compile(&mut self, job: Job) -> Result<JobResult>;

    /// Runs jobs `0..count`, which are made on another thread while results come back in any order.
    fn compile_all(
        &mut self,
        count: usize,
        make_job: &(dyn Fn(usize) -> Job + Sync),
        on_result: &mut dyn FnMut(usize, JobResult) -> Result<()>,
    ) -> Result<()>;

    fn check_pipeline(&mut self, stages: Stages) -> Result<Vec<Message>>;
}
