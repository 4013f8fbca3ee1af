//! Every weight of the ranking.
//!
//! Twenty-one were tuned, to one or two digits: on half of Spider's databases (473 development questions and about
//! 1,800 training ones), on alternate questions of BEAVER's warehouse, and on 14 model-labelled questions about
//! AdventureWorks. Those for the glossary, descriptions, allowed and stored values, routines and use by code were
//! set by judgement.
//!
//! A word counts for most in a glossary term, then in the name of a table or its synonym, and less in a column's
//! name, a check's values, a description or a schema's name. Rare words count for more, and a wide table's columns
//! for less. A table that much code uses is raised. Empty tables and history are lowered, and backups and staging
//! copies twice as far.

// How much a word counts for, by the place where it is found. A table's name is 1.
pub(super) const COLUMN: f32 = 0.6;
pub(super) const SCHEMA: f32 = 0.2;
pub(super) const ALLOWED_VALUE: f32 = 0.6;
pub(super) const GLOSSARY: f32 = 1.5;
pub(super) const TEAM_DESCRIPTION: f32 = 0.7;
pub(super) const DESCRIPTION: f32 = 0.4;
/// A stored value that is quoted or capitalized in the question.
pub(super) const STORED_VALUE: f32 = 1.0;
/// The share of that for a value in lower case, which may be an ordinary word.
pub(super) const PLAIN_VALUE: f32 = 0.6;
/// The share for a value that only contains the words, or is spelt otherwise.
pub(super) const LOOSE_VALUE: f32 = 0.6;
/// The share of a description's weight that counts when it is a column's.
pub(super) const OF_COLUMN: f32 = 0.75;
/// The share of a name's weight that counts when the question has only one of its words.
pub(super) const PARTIAL_NAME: f32 = 0.6;
/// What a second column with the word adds to the first.
pub(super) const REPEAT: f32 = 0.3;
/// A wide table has many words by chance, so its columns count for its width to the minus this power.
pub(super) const WIDTH: f32 = 0.25;

// How much a word counts for, by how it is spelt. The same stem is 1.
pub(super) const RUN_TOGETHER: f32 = 0.9;
pub(super) const SHORTENED: f32 = 0.7;
pub(super) const SIMILAR: f32 = 0.5;

// How much a part of the question counts for, beside its rarity.
pub(super) const ARITHMETIC_WORD: f32 = 0.1;
pub(super) const PHRASE: f32 = 0.3;
/// Multiplies the logarithm of the number of times that a word is said.
pub(super) const EMPHASIS: f32 = 0.5;

// The score of a group of tables, in the logarithm of its odds.
/// Multiplies what the group accounts for of the question.
pub(super) const SHARPNESS: f32 = 3.5;
/// Multiplies the part of a table's own name that the question has.
pub(super) const NAMED: f32 = 0.25;
/// Multiplies the logarithm of a table's joins.
pub(super) const JOINED: f32 = 0.15;
/// Multiplies the logarithm of the modules that use it.
pub(super) const USED: f32 = 0.5;
pub(super) const EACH_TABLE: f32 = 3.3;
/// Multiplies the logarithm of the number of tables that share a prefix or a key, where nothing else links two
/// tables.
pub(super) const KINSHIP: f32 = 0.5;
/// Added to that cost where the link is a shared key.
pub(super) const SHARED_KEY: f32 = 1.5;
/// The cost of a join that only names suggest, on top of the doubt in its own score.
pub(super) const GUESSED: f32 = 1.0;
/// Multiplies the logarithm of the joins of a table that lies between two others.
pub(super) const DETOUR: f32 = 0.7;
/// Multiplies the logarithm of the number of tables to choose from, where nothing links two.
pub(super) const UNLINKED: f32 = 1.5;
/// The penalty for a history table. A backup has twice this, and an empty table half.
pub(super) const COPY: f32 = 2.5;
