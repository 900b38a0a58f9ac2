//! Counting sort.

/// Items grouped by a small number, in their first order within each group.
pub(super) struct Grouped<T> {
    pub(super) items: Vec<T>,
    /// Group `n` is `bounds[n]..bounds[n + 1]`.
    bounds: Vec<usize>,
}

impl<T: Copy> Grouped<T> {
    /// Groups the items of `pieces` by `group_of`, which is below `groups`.
    pub(super) fn new(pieces: &[&[T]], groups: usize, group_of: impl Fn(&T) -> usize) -> Self {
        Self::of(pieces.iter().copied().flatten().map(|item| (group_of(item), *item)), groups)
    }

    /// Groups items that come with their groups, which are below `groups`.
    pub(super) fn of(all: impl Iterator<Item = (usize, T)> + Clone, groups: usize) -> Self {
        let mut bounds = vec![0; groups + 2];
        all.clone().for_each(|(group, _)| bounds[group + 2] += 1);
        for group in 2..bounds.len() {
            bounds[group] += bounds[group - 1];
        }
        let mut items =
            all.clone().next().map_or(Vec::new(), |(_, filler)| vec![filler; bounds[groups + 1]]);
        all.for_each(|(group, item)| {
            let next = &mut bounds[group + 1];
            items[*next] = item;
            *next += 1;
        });
        bounds.pop();
        Self { items, bounds }
    }

    #[inline]
    pub(super) fn group(&self, group: usize) -> &[T] {
        &self.items[self.bounds[group]..self.bounds[group + 1]]
    }

    /// Sorts within each group.
    pub(super) fn sort_groups(&mut self, mut sort: impl FnMut(&mut [T])) {
        for bounds in self.bounds.windows(2).filter(|bounds| bounds[1] - bounds[0] > 1) {
            sort(&mut self.items[bounds[0]..bounds[1]]);
        }
    }
}
