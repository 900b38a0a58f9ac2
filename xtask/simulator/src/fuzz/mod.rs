//! Whole campaigns through a project, beside a model.

mod backends;
mod borders;
mod capsules;
mod citing;
mod faults;
mod forks;
mod merge_model;
mod model;
mod readers;
mod rollback;
mod selection;
mod sources;
mod steps;
mod stores;
mod tables;
mod world;
mod write;

use anyhow::{Context, Error, Result};
use clap::ValueEnum;

use self::backends::Backend;
use self::citing::Lab;
use self::sources::Variety;
use self::world::{DeadEnd, World};
use crate::random::Random;
use crate::tally::Tally;
use crate::{Length, without_panic};

#[derive(Clone, Copy, ValueEnum)]
enum Campaign {
    /// Writes that fail and race, beside a model of every row and entry
    Faults,
    /// Everyday acts that change keys, judged by someone who cites every id
    Citing,
}

impl Campaign {
    fn all_steps(self) -> Vec<usize> {
        match self {
            Self::Faults => (0..120).collect(),
            Self::Citing => (0..30).collect(),
        }
    }
}

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    length: Length,
    /// Where ledgers and stores are kept
    #[arg(long, value_enum, default_value_t = Backend::Memory)]
    backend: Backend,
    /// Run only this campaign for each seed
    #[arg(long, value_enum)]
    campaign: Option<Campaign>,
    /// Take only these steps of each campaign, and describe them
    #[arg(long, value_delimiter = ',', num_args = 0.., requires = "campaign")]
    steps: Option<Vec<usize>>,
}

pub(crate) fn run(args: &Args, tally: &mut Tally) -> Result<()> {
    let campaigns = args.campaign.map_or(Campaign::value_variants().to_vec(), |it| vec![it]);
    for seed in args.length.seeds() {
        for &campaign in &campaigns {
            let case = Case { campaign, backend: args.backend, seed };
            match &args.steps {
                Some(steps) => case.run(steps, true, tally)?,
                None => case.run_and_shrink(tally)?,
            }
            tally.add("campaigns", 1);
        }
    }
    Ok(())
}

#[derive(Clone, Copy)]
struct Case {
    campaign: Campaign,
    backend: Backend,
    seed: u64,
}

impl Case {
    fn run_and_shrink(self, tally: &mut Tally) -> Result<()> {
        let steps = self.campaign.all_steps();
        let Err(failure) = self.run(&steps, false, tally) else { return Ok(()) };
        let fails = |steps: &[usize]| self.run(steps, false, &mut Tally::default()).err();
        let (steps, failure) = shrink(steps, failure, fails);
        let steps: Vec<_> = steps.iter().map(usize::to_string).collect();
        Err(failure.context(format!(
            "repeat with `cargo xtask fuzz --campaign {} --backend {} --seed {} --count 1 --steps {}`",
            name_of(&self.campaign),
            name_of(&self.backend),
            self.seed,
            steps.join(",")
        )))
    }

    fn run(self, steps: &[usize], describe: bool, tally: &mut Tally) -> Result<()> {
        let random = &mut Random::new(self.seed);
        match self.campaign {
            Campaign::Faults => {
                let variety = Variety {
                    jobs: random.of([1, 2, 3, 6]),
                    values: random.of([2, 3, 100]),
                    has_paths: random.one_in(4),
                    names_ledger_ids: random.one_in(3),
                    start: borders::any_start(random),
                };
                let mut world = World::new(self.backend, variety, describe, tally)?;
                world.start_ledger()?;
                let outcome = take(steps, random.bits(), |random| world.step(random));
                drop(world);
                match outcome {
                    Err(end) if end.is::<DeadEnd>() => {
                        tally.add("campaigns that ended at two weights for one link", 1);
                        Ok(())
                    }
                    outcome => outcome,
                }
            }
            Campaign::Citing => {
                let scratch = tempfile::tempdir()?;
                let mut lab = Lab::new(self.backend, describe, tally, scratch.path(), random)?;
                take(steps, random.bits(), |random| lab.step(random))
            }
        }
    }
}

/// Each step has a seed of its own, so it does much the same when others are left out.
fn take(steps: &[usize], seed: u64, mut act: impl FnMut(&mut Random) -> Result<()>) -> Result<()> {
    steps.iter().try_for_each(|&step| {
        let mut random = Random::new(seed.wrapping_add(step as u64));
        without_panic(|| act(&mut random)).with_context(|| format!("at step {step}"))
    })
}

fn name_of(choice: &impl ValueEnum) -> String {
    choice.to_possible_value().map(|it| it.get_name().into()).unwrap_or_default()
}

/// Leaves out ever shorter runs of steps, for as long as the rest still fail.
fn shrink(
    mut steps: Vec<usize>,
    mut failure: Error,
    fails: impl Fn(&[usize]) -> Option<Error>,
) -> (Vec<usize>, Error) {
    for length in [32, 16, 8, 4, 2, 1, 1] {
        let mut end = steps.len();
        while end > 0 {
            let start = end.saturating_sub(length);
            let fewer = [&steps[..start], &steps[end..]].concat();
            if let Some(again) = fails(&fewer) {
                (steps, failure) = (fewer, again);
            }
            end = start;
        }
    }
    (steps, failure)
}

#[test]
fn shrinking_keeps_just_the_steps_that_matter() {
    let fails =
        |steps: &[usize]| [3, 77].iter().all(|it| steps.contains(it)).then(|| Error::msg(""));
    assert_eq!(shrink((0..120).collect(), Error::msg(""), fails).0, [3, 77]);
}
