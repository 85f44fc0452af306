//! What every worker of one session is made from.

use rootbound_wit::Config;
use rootbound_wit::host::Services;

use crate::engine::Engine;
use crate::outside::{AgentFileReader, Git};
use crate::root::Roots;
use crate::sandbox::Bounds;

pub struct WorkerSpec {
    pub engine: Engine,
    pub roots: Roots,
    pub bounds: Bounds,
    pub config: Config,
    pub services: Services,
    pub agent_files: AgentFileReader,
    /// One for each root.
    pub git: Vec<Git>,
}
