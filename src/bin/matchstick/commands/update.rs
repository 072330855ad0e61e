//! `matchstick update`.

use std::path::Path;

use anyhow::Result;

use crate::build::scratch::Scratch;
use crate::course::Course;
use crate::style::{good, say, strong};
use crate::update::journal::UpdateJournal;
use crate::update::plan::plan;
use crate::workspace::marker::Marker;
use crate::workspace::{UPDATE_JOURNAL, Workspace};

pub fn update(course: &Course) -> Result<()> {
    let root = Marker::find_root()?;
    Marker::read(&root)?;
    let _one_at_a_time = Scratch::open(&root, "update")?;
    let was_pending = root.join(UPDATE_JOURNAL).exists();
    if was_pending {
        say!("Finishing the update that was cut short.\n");
        finish(&root, &UpdateJournal::load(&root)?)?;
    }
    // An update that was cut short may have been to an older course, or have met an edited file.
    let plan = plan(&Workspace::open(course, &root)?)?;
    if plan.has_work {
        finish(&root, &UpdateJournal::begin(&root, plan)?)?;
    } else if was_pending {
        return Ok(());
    } else if plan.report.is_empty() {
        say!("This workspace is already up to date.");
    } else {
        say!("Nothing was changed.\n{}", plan.report.trim_end());
    }
    Ok(())
}

fn finish(root: &Path, journal: &UpdateJournal) -> Result<()> {
    journal.finish(root)?;
    let (version, backup) = (Marker::read(root)?.course, &journal.backup);
    say!("{} to matchstick {version}.", good("Updated"));
    say!("{}", journal.report);
    say!("What you had is in {backup}, where update.diff shows each change.");
    say!(
        "{} `matchstick check --all` tests your work on the new course.",
        strong("Next:")
    );
    Ok(())
}
