//! How alike submissions are. Comparing runs of tokens with the names taken out is MOSS's idea.

mod code;

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::intake::Handin;
use super::report::Flag;
use crate::course::first_release::ENGINE;
use crate::course::task::Task;
use crate::course::{Course, Hole};
use crate::source::ParsedFile;
use crate::system::files::{Tree, text};
pub use code::{PHRASE, Passage, hash};

/// Shorter bodies come out the same by themselves. Two of these are the braces.
const FEWEST_TOKENS: usize = 42;
/// So do a few phrases.
const LEAST_WEIGHT: f64 = 25.0;

/// The reference's place among the authors. The submissions follow, in order.
const REFERENCE: usize = 0;

/// What one author is compared by. Only hashes are kept, so a class takes little memory.
#[derive(Default)]
pub struct Prints {
    /// Each long body, after the number of its hole.
    bodies: Vec<(usize, u64)>,
    phrases: BTreeSet<u64>,
}

pub struct Likeness<'a> {
    course: &'a Course,
    holes: Vec<Hole<'a>>,
    bodies: Vec<Vec<(usize, u64)>>,
    /// The authors that have each body, and each phrase.
    body_authors: HashMap<(usize, u64), Vec<usize>>,
    phrase_authors: HashMap<u64, Vec<usize>>,
    /// How many submissions have any code.
    writers: usize,
}

pub struct Pair {
    /// Their places among the submissions. `None` is the reference.
    pub authors: [Option<usize>; 2],
    /// The sum of the weights of the phrases that both have.
    pub weight: f64,
    /// That, as a fraction of the weight of all the phrases of each.
    pub fractions: [f64; 2],
}

impl<'a> Likeness<'a> {
    pub fn new(course: &'a Course, tasks: &[&Task]) -> Self {
        let mut holes = course.holes();
        holes.retain(|hole| tasks.iter().any(|task| task.id == hole.task.id));
        // `update` may have filled it in for these students.
        if (course.class.as_ref()).is_some_and(|class| class.is_of_first_release()) {
            holes.retain(|hole| hole.file != ENGINE);
        }
        let mut likeness = Self {
            course,
            holes,
            bodies: Vec::new(),
            body_authors: HashMap::new(),
            phrase_authors: HashMap::new(),
            writers: 0,
        };
        likeness.add(likeness.prints(&likeness.reference(), false));
        likeness.writers = 0;
        likeness
    }

    /// The reference, as far as it is compared.
    pub fn reference(&self) -> Tree<Vec<u8>> {
        let paths = self.holes.iter().map(|hole| hole.file);
        paths
            .map(|path| (path.into(), self.course.files[path].clone().into()))
            .collect()
    }

    /// The functions that are the student's own work, in the graded tasks' files and in new ones.
    /// `is_old` says that they came in the layout of 0.1.0, which was given the engine.
    pub fn passages(&self, files: &Tree<Vec<u8>>, is_old: bool) -> Vec<Passage> {
        let course = self.course;
        let mut sources = Vec::new();
        for (file, contents) in files {
            let holes = Vec::from_iter(self.holes.iter().filter(|hole| hole.file == file));
            // In the layout of 0.1.0, a file that the course lacks may be one that it has dropped.
            let is_new = !course.files.contains_key(file) && !is_old;
            if (is_new || !holes.is_empty()) && !(is_old && file == ENGINE) {
                let source = text(contents).and_then(|text| ParsedFile::read(file, text));
                sources.extend(source.map(|source| (file, holes, source)));
            }
        }
        let mut written = Vec::new();
        for (file, holes, source) in &sources {
            for function in source.functions.iter().filter(|it| !it.is_blank) {
                let fills = |hole: &&&Hole| hole.task.is_build() || hole.name == function.name;
                let hole = holes.iter().find(fills).map(|hole| hole.number);
                let is_given =
                    || !holes.is_empty() && course.reference(file).function(&function.name).is_ok();
                if hole.is_some() || !is_given() {
                    written.push((file, source, function, hole));
                }
            }
        }
        let is_named_freely = |name: &str| self.holes.iter().all(|hole| hole.name != name);
        let own = written.iter().map(|(_, _, function, _)| &*function.name);
        let own = own
            .filter(|name| is_named_freely(name))
            .flat_map(|name| name.rsplit("::").next());
        let own = BTreeSet::from_iter(own);
        let written = written.iter();
        Vec::from_iter(written.map(|(file, source, function, hole)| {
            Passage::new(file, source, function, *hole, &own)
        }))
    }

    pub fn prints(&self, files: &Tree<Vec<u8>>, is_old: bool) -> Prints {
        let (passages, mut holes) = (self.passages(files, is_old), BTreeMap::new());
        for passage in &passages {
            if let Some(hole) = passage.hole {
                let (length, print) = holes.entry(hole).or_insert((0, 0_u64));
                // A sum does not depend on the order of a build's functions.
                (*length, *print) = (
                    *length + passage.tokens.len(),
                    print.wrapping_add(passage.print()),
                );
            }
        }
        holes.retain(|_, (length, _)| *length >= FEWEST_TOKENS);
        Prints {
            bodies: holes
                .into_iter()
                .map(|(hole, (_, print))| (hole, print))
                .collect(),
            phrases: passages.iter().flat_map(Passage::phrases).collect(),
        }
    }

    /// Takes in the next submission.
    pub fn add(&mut self, prints: Prints) {
        let author = self.bodies.len();
        self.writers += usize::from(!prints.phrases.is_empty());
        for &body in &prints.bodies {
            self.body_authors.entry(body).or_default().push(author);
        }
        for phrase in prints.phrases {
            self.phrase_authors.entry(phrase).or_default().push(author);
        }
        self.bodies.push(prints.bodies);
    }

    /// Whether these are most of the class. Four are too few to tell.
    fn are_most(&self, authors: &[usize]) -> bool {
        let students = authors.iter().filter(|&&author| author != REFERENCE);
        students.count() > (self.writers / 2).max(4)
    }

    /// 1 for a phrase that one or two authors have, falling to 0 for one that most have.
    fn weight(&self, authors: &[usize]) -> f64 {
        match self.are_most(authors) {
            true => 0.0,
            false => 1.0 / (authors.len().max(2) - 1) as f64,
        }
    }

    /// The bodies of the submission at `place` that another author has too.
    pub fn flags(&self, place: usize, handins: &[Handin]) -> Vec<Flag> {
        let name = |&author: &usize| match author {
            REFERENCE => "the reference".to_owned(),
            _ => handins[author - 1].name.clone(),
        };
        let flag = |body: &(usize, u64)| {
            let hole = self.holes.iter().find(|hole| hole.number == body.0)?;
            let authors = Some(&self.body_authors[body]).filter(|it| !self.are_most(it))?;
            let mut matches = Vec::from_iter(authors.iter().map(name));
            matches.retain(|other| *other != handins[place].name);
            (!matches.is_empty()).then(|| Flag {
                task: hole.task.id,
                function: hole.name.into(),
                matches,
            })
        };
        self.bodies[place + 1].iter().filter_map(flag).collect()
    }

    /// The pairs that share more than a little, those that share most first.
    pub fn pairs(&self) -> Vec<Pair> {
        let count = self.bodies.len();
        // Summed in order, so that equal weights come out equal on every run.
        let mut groups = BTreeMap::new();
        for authors in self.phrase_authors.values() {
            *groups.entry(authors).or_insert(0.0) += 1.0;
        }
        let (mut totals, mut shared) = (vec![0.0; count], vec![0.0; count * count]);
        for (authors, phrases) in groups.into_iter().filter(|(it, _)| !self.are_most(it)) {
            let weight = phrases * self.weight(authors);
            for (at, &first) in authors.iter().enumerate() {
                totals[first] += weight;
                for &second in &authors[at + 1..] {
                    shared[first * count + second] += weight;
                }
            }
        }
        let pair = |(at, weight): (usize, f64)| {
            let authors = [at / count, at % count];
            (weight >= LEAST_WEIGHT).then(|| Pair {
                authors: authors.map(|author| author.checked_sub(1)),
                weight,
                fractions: authors.map(|author| weight / totals[author]),
            })
        };
        let mut pairs = Vec::from_iter(shared.into_iter().enumerate().filter_map(pair));
        pairs.sort_by(|a, b| b.weight.total_cmp(&a.weight));
        pairs
    }

    /// The weight of `phrase`, if both of `pair` have it.
    pub fn shared_weight(&self, pair: &Pair, phrase: u64) -> f64 {
        let both = pair
            .authors
            .map(|place| place.map_or(REFERENCE, |place| place + 1));
        let authors = self.phrase_authors.get(&phrase);
        let authors = authors.filter(|authors| both.iter().all(|it| authors.contains(it)));
        authors.map_or(0.0, |authors| self.weight(authors))
    }
}
