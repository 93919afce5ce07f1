//! Tables that the user's own tables refer to.

use crate::support::{Project, on_every_engine};

#[test]
fn a_full_load_never_deletes_from_another_table_through_a_cascade() {
    on_every_engine(|database| {
        let project = Project::on(database);
        project.table("file: t.csv, columns: { id: int }");
        project.write("t.csv", "id,v\n1,a\n");
        project.ok(&["run"]);
        database.execute("CREATE UNIQUE INDEX by_id ON {s.t} (id)");
        database.execute("CREATE TABLE notes (id int REFERENCES {s.t} (id) ON DELETE CASCADE)");
        database.execute("INSERT INTO notes VALUES (1)");
        project.fails(1, &["run"], &["notes", "load: merge"]);
        assert_eq!(database.rows("SELECT id FROM notes"), ["1"]);
    });
}
