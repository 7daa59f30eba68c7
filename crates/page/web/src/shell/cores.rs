//! Who may use the processor.

use futures_util::lock::Mutex;

/// Locked by whatever uses the cores, so that nothing else on this page disturbs it.
pub static CORES: Mutex<()> = Mutex::new(());
