//! Reading links from the sorted adjacency.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::OnceLock;

use frostline_key::{Digest, LinkId};

use super::{Chunk, Generation};
use crate::contents::link_digest;
use crate::error::StoreError;
use crate::manifest::AdjacencyInfo;
use crate::node::{Direction, Link, LinkType, Node};
use crate::property_table::{PropertyColumn, PropertyTable};
use crate::property_writer::PropertyWriter;
use crate::sheet::{Column, Numbers, Sheet};
use crate::threads::get_or_try_init;
use crate::value::{Properties, Value};

/// The links of one chunk in one direction. Only outgoing sheets have more than ends and types.
pub(crate) struct Adjacency {
    first_slot: usize,
    lists: Column,
    far_ends: Column,
    type_numbers: Option<Column>,
    types: Vec<LinkType>,
    /// By type number, the digest of a link without properties.
    bare_digests: OnceLock<Vec<Digest>>,
    pub(crate) sources: Option<Column>,
    pub(crate) discriminators: Option<Column>,
    pub(crate) properties: PropertyTable,
}

impl Adjacency {
    #[cold]
    fn open(generation: &Generation, info: &AdjacencyInfo) -> Result<Box<Self>, StoreError> {
        let mut sheet = Sheet::open(&generation.0.objects, &info.sheet)?;
        let lists = sheet.required("links")?;
        let types: Option<Vec<_>> =
            info.types.iter().map(|name| generation.link_type(name)).collect();
        Ok(Box::new(Self {
            first_slot: info.first_slot.into(),
            types: types
                .filter(|types| !types.is_empty())
                .ok_or_else(|| lists.damaged("it has an unknown link type"))?,
            lists,
            far_ends: sheet.required("far")?,
            type_numbers: sheet.optional("type"),
            bare_digests: OnceLock::new(),
            sources: sheet.optional("source"),
            discriminators: sheet.optional("discriminator"),
            properties: PropertyTable::new(sheet),
        }))
    }

    #[inline]
    fn rows(&self, node: Node) -> Result<Range<usize>, StoreError> {
        match node.slot().checked_sub(self.first_slot).filter(|row| *row < self.lists.rows) {
            Some(row) => self.lists.list_rows(row),
            None => Ok(0..0),
        }
    }
}

impl<'g> Chunk<'g> {
    #[inline]
    pub(crate) fn adjacency(
        self,
        direction: Direction,
    ) -> Result<Option<&'g Adjacency>, StoreError> {
        let Some(info) = self.adjacency_info(direction) else { return Ok(None) };
        let cell = match direction {
            Direction::Out => &self.sheets().out,
            Direction::In => &self.sheets().incoming,
        };
        Ok(Some(get_or_try_init(cell, || Adjacency::open(self.generation, info))?))
    }
}

/// The links that leave or reach one entry, in link order.
#[derive(Clone)]
pub struct Links<'g> {
    generation: &'g Generation,
    node: Node,
    direction: Direction,
    /// Where they lie in their sheet.
    pub(crate) rows: Range<usize>,
    far_ends: Numbers<'g>,
    type_numbers: Numbers<'g>,
    types: &'g [LinkType],
}

impl<'g> Links<'g> {
    /// How many there are.
    #[inline]
    pub fn len(&self) -> usize {
        self.rows.len()
    }

    /// Whether there are none.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    /// The links.
    #[inline]
    pub fn iter(&self) -> LinkIter<'g> {
        self.clone().into_iter()
    }

    /// The type and the far end of each link. This is less work than [`Self::iter`].
    #[inline]
    pub fn neighbours(&self) -> impl ExactSizeIterator<Item = (LinkType, Node)> {
        (0..self.len()).map(|index| self.neighbour(index))
    }

    #[inline]
    fn neighbour(&self, index: usize) -> (LinkType, Node) {
        let link_type =
            self.types.get(self.type_numbers.get(index) as usize).copied().unwrap_or(LinkType(0));
        (link_type, self.generation.node_at_address(self.far_ends.get(index)))
    }

    /// For outgoing links, the position of the first that is not before `(link_type, to)`.
    fn first_from(&self, link_type: LinkType, to: Node) -> usize {
        let mut range = 0..self.len();
        while !range.is_empty() {
            let middle = range.start.midpoint(range.end);
            if self.neighbour(middle) < (link_type, to) {
                range.start = middle + 1;
            } else {
                range.end = middle;
            }
        }
        range.start
    }
}

impl<'g> IntoIterator for Links<'g> {
    type Item = Link;
    type IntoIter = LinkIter<'g>;

    #[inline]
    fn into_iter(self) -> LinkIter<'g> {
        LinkIter { links: self, next: 0, previous: None, nth: 0 }
    }
}

/// Iterates over [`Links`].
#[derive(Clone)]
pub struct LinkIter<'g> {
    links: Links<'g>,
    next: usize,
    previous: Option<(LinkType, Node)>,
    nth: u32,
}

impl Iterator for LinkIter<'_> {
    type Item = Link;

    #[inline]
    fn next(&mut self) -> Option<Link> {
        if self.next == self.links.len() {
            return None;
        }
        let (link_type, far) = self.links.neighbour(self.next);
        self.next += 1;
        self.nth = if self.previous == Some((link_type, far)) { self.nth + 1 } else { 0 };
        self.previous = Some((link_type, far));
        let (from, to) = match self.links.direction {
            Direction::Out => (self.links.node, far),
            Direction::In => (far, self.links.node),
        };
        Some(Link { from, link_type, to, nth: self.nth })
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let left = self.links.len() - self.next;
        (left, Some(left))
    }
}

impl ExactSizeIterator for LinkIter<'_> {}

impl Generation {
    /// The names of the link types, in byte order.
    pub fn link_types(&self) -> &[String] {
        &self.0.link_types
    }

    /// The type of this name, if any link has it.
    pub fn link_type(&self, name: &str) -> Option<LinkType> {
        let position = self.0.link_types.binary_search_by(|other| other.as_str().cmp(name));
        position.ok().map(|position| LinkType(position as u32))
    }

    /// The type's name.
    #[inline]
    pub fn link_type_name(&self, link_type: LinkType) -> &str {
        &self.0.link_types[link_type.index()]
    }

    /// How many links leave or reach `node`, without reading them.
    #[inline]
    pub fn degree(&self, node: Node, direction: Direction) -> Result<usize, StoreError> {
        self.chunk(node.chunk())
            .adjacency(direction)?
            .map_or(Ok(0), |adjacency| Ok(adjacency.rows(node)?.len()))
    }

    /// The links that leave or reach `node`.
    #[inline]
    pub fn links(&self, node: Node, direction: Direction) -> Result<Links<'_>, StoreError> {
        let (far_ends, type_numbers) = (Numbers::EMPTY, Numbers::EMPTY);
        let mut links = Links {
            generation: self,
            node,
            direction,
            rows: 0..0,
            far_ends,
            type_numbers,
            types: &[],
        };
        if let Some(adjacency) = self.chunk(node.chunk()).adjacency(direction)? {
            links.rows = adjacency.rows(node)?;
            links.far_ends = adjacency.far_ends.numbers(links.rows.clone())?;
            links.types = &adjacency.types;
            if let Some(column) = &adjacency.type_numbers {
                links.type_numbers = column.numbers(links.rows.clone())?;
            }
        }
        Ok(links)
    }

    /// The sheet and row of `link`, if its sheet has what `needs` asks for.
    #[inline]
    fn locate(
        &self,
        link: Link,
        needs: impl Fn(&Adjacency) -> bool,
    ) -> Result<Option<(&Adjacency, usize)>, StoreError> {
        let adjacency = self.chunk(link.from.chunk()).adjacency(Direction::Out)?;
        let Some(adjacency) = adjacency.filter(|adjacency| needs(adjacency)) else {
            return Ok(None);
        };
        let links = self.links(link.from, Direction::Out)?;
        Ok(Some((
            adjacency,
            links.rows.start + links.first_from(link.link_type, link.to) + link.nth as usize,
        )))
    }

    /// The link with this id.
    pub fn find_link(&self, id: &LinkId<'_>) -> Result<Option<Link>, StoreError> {
        let (Some(from), Some(link_type), Some(to)) =
            (self.find(&id.from)?, self.link_type(&id.link_type), self.find(&id.to)?)
        else {
            return Ok(None);
        };
        let links = self.links(from, Direction::Out)?;
        let parallel = (links.first_from(link_type, to)..links.len())
            .take_while(|index| links.neighbour(*index) == (link_type, to));
        for (nth, _) in (0..).zip(parallel) {
            let link = Link { from, link_type, to, nth };
            if self.link_discriminator(link)? == id.discriminator {
                return Ok(Some(link));
            }
        }
        Ok(None)
    }

    /// What tells the link from parallel ones; empty if its source declared nothing.
    #[inline]
    pub fn link_discriminator(&self, link: Link) -> Result<Cow<'_, str>, StoreError> {
        match self.locate(link, |adjacency| adjacency.discriminators.is_some())? {
            Some((Adjacency { discriminators: Some(column), .. }, row)) => column.text(row),
            _ => Ok("".into()),
        }
    }

    /// The name of the source that declared the link. It is no part of any digest.
    pub fn link_source(&self, link: Link) -> Result<&str, StoreError> {
        let number = match self.locate(link, |adjacency| adjacency.sources.is_some())? {
            Some((Adjacency { sources: Some(column), .. }, row)) => column.number(row)?,
            _ => 0,
        };
        let sources = self.chunk(link.from.chunk()).info.out.as_ref().map(|out| &out.sources);
        Ok(sources.and_then(|sources| sources.get(number as usize)).map_or("", String::as_str))
    }

    /// The link's id.
    pub fn link_id(&self, link: Link) -> Result<String, StoreError> {
        let mut id = String::new();
        self.push_link_id(link, &mut id)?;
        Ok(id)
    }

    /// Appends the link's id to `out`, without allocating.
    pub fn push_link_id(&self, link: Link, out: &mut String) -> Result<(), StoreError> {
        let (from, to) = (self.id_ref(link.from)?, self.id_ref(link.to)?);
        let discriminator = self.link_discriminator(link)?;
        frostline_key::push_link_id(
            out,
            from.as_end(),
            self.link_type_name(link.link_type),
            to.as_end(),
            &discriminator,
        );
        Ok(())
    }

    /// The link's content digest, which covers its type and properties.
    pub fn link_digest(&self, link: Link) -> Result<Digest, StoreError> {
        if let Some(adjacency) = self.chunk(link.from.chunk()).adjacency(Direction::Out)?
            && adjacency.properties.is_empty()
            && let Ok(number) = adjacency.types.binary_search(&link.link_type)
        {
            let bare = |link_type: &LinkType| {
                link_digest(self.link_type_name(*link_type), Properties::EMPTY)
            };
            return Ok(adjacency
                .bare_digests
                .get_or_init(|| adjacency.types.iter().map(bare).collect())[number]);
        }
        let mut scratch = PropertyWriter::new();
        Ok(link_digest(
            self.link_type_name(link.link_type),
            self.read_link_properties(link, &mut scratch)?,
        ))
    }

    /// One property; null if the link lacks it.
    pub fn link_property(&self, link: Link, name: &str) -> Result<Value, StoreError> {
        match self.locate(link, |adjacency| !adjacency.properties.is_empty())? {
            Some((adjacency, row)) => adjacency.properties.value(row, name),
            None => Ok(Value::Null),
        }
    }

    /// All the link's properties.
    pub fn link_properties(&self, link: Link) -> Result<BTreeMap<String, Value>, StoreError> {
        Ok(self.read_link_properties(link, &mut PropertyWriter::new())?.to_map())
    }

    /// [`Self::link_properties`] without allocating: `scratch` is cleared and then holds them.
    pub fn read_link_properties<'w>(
        &self,
        link: Link,
        scratch: &'w mut PropertyWriter,
    ) -> Result<Properties<'w>, StoreError> {
        match self.locate(link, |adjacency| !adjacency.properties.is_empty())? {
            Some((adjacency, row)) => adjacency.properties.row(row, scratch),
            None => Ok(Properties::EMPTY),
        }
    }
}

impl Chunk<'_> {
    /// The names of the properties that any link out of the chunk has, in byte order.
    pub fn link_property_names(self) -> Result<Vec<String>, StoreError> {
        self.adjacency(Direction::Out)?
            .map_or(Ok(Vec::new()), |adjacency| adjacency.properties.names())
    }

    /// One property of every link out of the chunk, in link order; `None` if no link has it.
    pub fn link_column(self, name: &str) -> Result<Option<PropertyColumn>, StoreError> {
        self.adjacency(Direction::Out)?
            .map_or(Ok(None), |adjacency| adjacency.properties.column(name))
    }
}
