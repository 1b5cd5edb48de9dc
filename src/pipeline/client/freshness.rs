//! Telling whether the views are behind the stores, without the writer and without opening the log.

use crate::config::context::Context;
use crate::model::Seq;
use crate::pipeline::state::{Progress, Shared};
use crate::pipeline::survey;
use crate::query::ViewReader;
use crate::store::{DataDir, log};

/// How far a long pass has come, if one is running.
pub fn progress(data: &DataDir) -> Option<Progress> {
    let progress = Progress::load(data);
    (progress.total > 0 && super::is_running(data)).then_some(progress)
}

/// Does `work`, and meanwhile finds the end of the log, if the log holds all that the stores do.
pub fn with_settled_position<T>(context: &Context, work: impl FnOnce() -> T) -> (T, Option<Seq>) {
    let (working, spare_core) = crossbeam_channel::bounded(0);
    let settled_position = || {
        let head = log::settled_head(&context.data, crate::redact::RULES_VERSION)?;
        // A third thread on two cores would hold up `work`, which cannot be shared out.
        let is_crowded = std::thread::available_parallelism().is_ok_and(|cores| cores.get() <= 2);
        survey::is_unchanged(context, is_crowded.then_some(spare_core)).then_some(head)
    };
    std::thread::scope(|scope| {
        let looking = std::thread::Builder::new().spawn_scoped(scope, settled_position);
        let done = work();
        drop(working);
        let settled = looking.ok().and_then(|thread| thread.join().ok()?);
        (done, settled)
    })
}

/// The views, if they hold all that the stores do.
pub fn up_to_date(context: &Context) -> Option<ViewReader> {
    let (reader, settled) = with_settled_position(context, || ViewReader::open(&context.data));
    let reader = reader.ok()?;
    let applied = reader.views().position()?.applied;
    (applied == settled?).then_some(reader)
}
