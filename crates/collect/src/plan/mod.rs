//! From sources, ledger and store to the next generation, with nothing written but temporary files.
//!
//! A plan goes through these phases. Each is a type that is made from the one before, so they
//! cannot run in another order, and none holds a field that a later one has to fill.
//!
//! | Phase | For each key it knows |
//! |---|---|
//! | [`SourceKeys`] | its content, and that no other source gives it |
//! | [`Claims`] | the id that its source or the ledger says it has |
//! | [`CheckedClaims`] | that it is made of the same columns as before, and is no old key respelled |
//! | [`Affected`] | how the store has it; also the stored keys that leave, or that must be decided again |
//! | [`KnownIds`] | whether it keeps the id that it claims |
//! | [`StableIds`](assign::StableIds) | its new id from the ledger, or why it gets none |
//! | [`Placement`](placement::Placement) | its id, minted by the store if need be |
//!
//! Links then follow their keys (`links`), and `draft` builds the generation. The `guards` between
//! the phases refuse a collect that would lose data or put an old id on another thing.
//!
//! Only keys, digests and shapes are sure to be in memory. The properties of an entry are read with a
//! [`ContentReader`](frostline_store::ContentReader), and the links of tables go to the draft unread.

mod affected;
mod assign;
mod changes;
mod claims;
mod draft;
mod features;
mod guards;
mod id_table;
mod key_index;
mod keyed_tables;
mod ledger_view;
mod links;
mod meaning;
mod per_key;
mod placement;
mod reminted;
mod scope;
mod sharing;
mod source_keys;
mod spelling;

use frostline_sources::contents::LinksByManifest;
use frostline_store::{Built, Generation, Scratch};

use self::affected::Affected;
use self::assign::KnownIds;
pub(crate) use self::changes::Changes;
pub(crate) use self::claims::Bindings;
use self::claims::Claims;
use self::draft::Extras;
use self::id_table::IdTable;
pub(crate) use self::ledger_view::LedgerMode;
use self::ledger_view::LedgerView;
use self::meaning::CheckedClaims;
use self::scope::Scope;
pub(crate) use self::source_keys::SourceKeys;
use crate::error::CollectError;
use crate::numbering::Numbering;
use crate::ontologies;
use crate::options::Options;
use crate::public_ids::check_none_issuable;
use crate::report::PendingInput;
use crate::state::State;

/// What a plan is made from, apart from the ledger.
pub(crate) struct Inputs<'a> {
    pub(crate) keys: &'a SourceKeys<'a>,
    /// The store's newest generation, and what the last collect recorded with it.
    pub(crate) base: &'a Generation,
    pub(crate) state: State,
    pub(crate) numbering: &'a Numbering,
    /// Whether a new link may repeat one of a manifest that is not at hand.
    pub(crate) links_may_repeat: bool,
    pub(crate) scratch: &'a Scratch,
    pub(crate) options: &'a Options,
}

/// The next generation, and what there is to say about it.
pub(crate) struct NextGeneration {
    pub(crate) built: Built,
    pub(crate) changes: Changes,
    pub(crate) pending_inputs: Vec<PendingInput>,
    pub(crate) pending_links: u64,
}

/// A collect that is ready to be committed.
pub(crate) struct Plan {
    pub(crate) next: NextGeneration,
    /// How many ids the ledger issued, and how many keys it made aliases.
    pub(crate) assigned: u64,
    pub(crate) aliased: u64,
}

/// Plans one collect. What it adds to the ledger, the caller commits.
///
/// `links` waits for the tables' links, which are read meanwhile, so it is called late.
pub(crate) fn make<'a>(
    inputs: Inputs<'a>,
    mode: &mut LedgerMode<'_, '_>,
    bindings: &mut Bindings,
    links: impl FnOnce() -> Result<&'a LinksByManifest, CollectError>,
) -> Result<Plan, CollectError> {
    let Inputs { keys, base, mut state, numbering, links_may_repeat, scratch, options } = inputs;
    let mut scope = Scope::new(keys, &mut state, options)?;
    let mut ids = IdTable::new(base);
    let mut ledger = LedgerView::new(mode, numbering, &mut ids);

    let claims = Claims::look_up(keys, bindings, &ledger, &mut ids)?;
    guards::check_families(&claims, &ledger)?;
    guards::check_renumbered_inputs(&claims, &ledger, options)?;
    let (claims, key_columns) =
        CheckedClaims::check(claims, &scope, &mut ledger, &mut ids, options)?;
    ledger.book().inspect(|book| scope.follow_renamed_workspaces(book, &mut state));

    let affected = Affected::find(claims, &scope, &ledger, &ids, scratch)?;
    guards::check_moved_content(&affected, &ledger, &ids, options)?;
    guards::check_drops(&affected, base, options)?;
    scope.update_workspaces(&affected, &mut state);
    options.check_cancelled()?;

    let known = KnownIds::keep_claimed(affected, &mut ledger, &ids)?;
    let stable = known.bind_new(&mut ledger, &mut ids, options)?;
    let placement = stable.mint_rest(&mut ids, numbering, options);
    key_columns.record(&placement.affected, &mut ledger);
    guards::check_forced_ids_stay(&placement, options)?;
    guards::check_strict(&placement, options)?;
    guards::check_public_contents(&placement)?;
    options.check_cancelled()?;

    let rules = ontologies::update(base, &mut state, keys.sources, options)?;
    let is_rebuilding = ledger.is_rebuilding(options);
    let extras = Extras {
        scope: &scope,
        ontologies: rules.documents(),
        state,
        is_rebuilding,
        links_may_repeat,
        scratch,
        options,
    };
    let mut next = draft::build(&placement, links, extras)?;
    for input in &mut next.pending_inputs {
        input.renamed_to =
            ledger.book().and_then(|it| it.renamed_to(&input.target)).map(Into::into);
    }
    check_none_issuable(next.built.generation(), |id| ledger.could_issue(id))?;
    rules.check(base, next.built.generation())?;
    Ok(Plan { next, assigned: ledger.assigned, aliased: ledger.aliased })
}
