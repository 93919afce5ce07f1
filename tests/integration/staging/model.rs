//! Random days of inserts, updates and deletes, played through every load mode and through a simple model of each.

use std::collections::BTreeMap;

use proptest::prelude::*;
use proptest::test_runner::TestRunner;

use super::*;
use crate::support::seeded;

/// Few keys and few values, so that rows come back and change back. Some values are equal under a collation.
const KEYS: u8 = 6;
const VALUES: [Option<&str>; 5] = [None, Some(""), Some("a"), Some("A"), Some("a ")];

/// A key, and the position of its new value or `None` to delete it.
type Change = (u8, Option<usize>);
/// Each key's value and time, as `Database::rows` shows them.
type Rows = BTreeMap<u8, String>;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Mirror,
    Keep,
    Mark,
    AppendAll,
    AppendNew,
}

const TABLES: [(&str, &str, Kind); 11] = [
    ("plain", "load: full", Kind::Mirror),
    ("whole", "load: full, history: true", Kind::Mirror),
    ("auto", "load: auto, history: true", Kind::Keep),
    ("marked", "load: merge, deletes: mark, history: true", Kind::Mark),
    ("removed", "load: merge, deletes: remove, history: true", Kind::Mirror),
    ("deduped", "load: merge, deletes: remove, dedupe: changed", Kind::Mirror),
    ("recent", "load: merge, watermark: changed, history: true", Kind::Keep),
    ("recent_marked", "load: merge, watermark: changed, deletes: mark, history: true", Kind::Mark),
    ("recent_removed", "load: merge, watermark: changed, deletes: remove, history: true", Kind::Mirror),
    ("appended", "load: append", Kind::AppendAll),
    ("recent_appended", "load: append, watermark: changed", Kind::AppendNew),
];

#[derive(Default)]
struct Model {
    source: Rows,
    /// The last that was seen of every key.
    kept: Rows,
    every_row: Vec<String>,
    /// Each state of a row that followed another or none.
    versions: Vec<String>,
}

fn listed(rows: &Rows) -> Vec<String> {
    rows.iter().map(|(key, row)| format!("{key}|{row}")).collect()
}

fn sorted(mut rows: Vec<String>) -> Vec<String> {
    rows.sort();
    rows
}

impl Model {
    /// Returns the SQL that does the same to the source. Days are three hours apart, and odd keys commit an hour late.
    fn play(&mut self, day: usize, changes: &[Change]) -> String {
        let (before, mut sql) = (self.source.clone(), String::new());
        for &(key, value) in changes {
            sql += &format!("DELETE FROM orders WHERE id = {key};\n");
            self.source.remove(&key);
            if let Some(value) = value.map(|position| VALUES[position]) {
                let changed = format!("2024-03-01 {:02}:00:00", 1 + 3 * day - usize::from(key % 2));
                sql += &format!(
                    "INSERT INTO orders VALUES ({key}, {}, '{changed}');\n",
                    value.map_or("NULL".into(), |text| format!("'{text}'"))
                );
                self.source.insert(key, format!("{}|{changed}", value.unwrap_or("NULL")));
            }
        }
        let changed = self.source.iter().filter(|(key, row)| before.get(key) != Some(row));
        self.versions.extend(changed.map(|(key, row)| format!("{key}|{row}")));
        self.kept.extend(self.source.clone());
        self.every_row.extend(listed(&self.source));
        sql
    }

    fn check(&self, stage: &Stage) {
        let mut session = stage.target.connect();
        let mut rows = |table: &str, condition: &str| {
            rows_of(&mut *session, &stage.target.spell(&format!("SELECT id, v, changed FROM {{s.{table}}} WHERE {condition}")))
        };
        for (name, settings, kind) in TABLES {
            let all = match kind {
                Kind::Mirror => listed(&self.source),
                Kind::Keep | Kind::Mark => listed(&self.kept),
                Kind::AppendAll => self.every_row.clone(),
                Kind::AppendNew => self.versions.clone(),
            };
            assert_eq!(rows(name, "1 = 1"), sorted(all), "{name}");
            if kind == Kind::Mark {
                assert_eq!(rows(name, "_deleted = '0'"), listed(&self.source), "{name}, unmarked");
            }
            if settings.contains("history") {
                let (history, current) = (format!("{name}_history"), if kind == Kind::Keep { &self.kept } else { &self.source });
                assert_eq!(rows(&history, "1 = 1"), sorted(self.versions.clone()), "{history}");
                assert_eq!(rows(&history, "_valid_to IS NULL"), listed(current), "{history}, current");
            }
        }
    }
}

fn random_days_match_the_model(engine: Engine, cases: u32) {
    let change = (0..KEYS, proptest::option::weighted(0.65, 0..VALUES.len()));
    let days = proptest::collection::vec(proptest::collection::vec(change, 0..6), 7);
    let config = proptest::test_runner::Config { max_shrink_iters: 8, ..seeded(cases) };
    let played = TestRunner::new(config).run(&days, |days| {
        on_target(engine, |stage| {
            stage.create_orders();
            stage.tables(&TABLES.map(|(name, settings, _)| (name, format!("table: orders, allow_empty: true, {settings}"))));
            let mut model = Model::default();
            for (day, changes) in days.iter().enumerate() {
                stage.source.execute(&(model.play(day, changes) + "DELETE FROM orders WHERE 1 = 0"));
                stage.run();
                model.check(stage);
            }
        });
        Ok::<(), TestCaseError>(())
    });
    played.unwrap();
}

#[test]
fn random_days_match_the_model_on_sqlite() {
    random_days_match_the_model(Engine::Sqlite, 6);
}

#[test]
fn random_days_match_the_model_on_postgres() {
    random_days_match_the_model(Engine::Postgres, 2);
}

#[test]
fn random_days_match_the_model_on_sql_server() {
    random_days_match_the_model(Engine::SqlServer, 1);
}
