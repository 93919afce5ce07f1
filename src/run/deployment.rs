//! Deploys what the selected loads need, and tells each load whether it can run.

use std::collections::{HashMap, HashSet};

use super::{Event, Runner, Selector, Status, TaskRecord};
use crate::deploy::Deployer;
use crate::diagnostic::{Error, Result};
use crate::plan::{Load, Plan};
use crate::sql::{Object, Role, dialect, objects};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Apply,
    /// Tells of the statements without running them.
    DryRun,
    /// Changes nothing, and counts a staged table that differs from the plan as failed.
    Compare,
}

#[derive(Default)]
pub struct Deployment {
    /// What failed, as `connection` or `connection: object`, and why.
    pub failures: Vec<(String, Error)>,
    /// The position in `failures` of what keeps each load from running.
    blocked: HashMap<String, usize>,
}

impl Deployment {
    pub(super) fn check(&self, load: &Load) -> Result<()> {
        self.blocked.get(&load.name).map_or(Ok(()), |&failure| Err(self.failures[failure].1.clone()))
    }

    /// The failures that no load will report.
    pub(super) fn failed_tasks(&self, runner: &Runner) -> Vec<TaskRecord> {
        let reported: HashSet<&usize> = self.blocked.values().collect();
        let task = |(_, (name, error)): (usize, &(String, Error))| {
            let record = TaskRecord {
                name: format!("deploy {name}"),
                status: Status::Failed,
                error: Some(error.message.clone()),
                ..TaskRecord::default()
            };
            (runner.observer)(Event::Finished(&record));
            record
        };
        self.failures.iter().enumerate().filter(|(position, _)| !reported.contains(position)).map(task).collect()
    }

    fn fail<'l>(&mut self, name: String, error: Error, loads: impl Iterator<Item = &'l &'l Load>) {
        for load in loads {
            self.blocked.entry(load.name.clone()).or_insert(self.failures.len());
        }
        self.failures.push((name, error));
    }
}

impl Runner<'_> {
    /// Tells the observer of each object's statements. An error means that nothing was started.
    pub fn deploy(&self, mode: Mode) -> Result<Deployment> {
        let (loads, mut deployment) = (self.selected()?, Deployment::default());
        for connection in self.plan.connections.keys() {
            let objects = self.needed_objects(connection, &loads, mode);
            let has_only_schemas = objects.iter().all(|object| matches!(object, Object::Schema(_)));
            if objects.is_empty() || (has_only_schemas && !self.plan.schemas.contains_key(connection)) {
                continue;
            }
            let (access, statements) = (&self.accesses[connection], self.statements(connection));
            let deployer =
                Deployer { plan: self.plan, pool: self.pool, access, statements, permissions: self.options.permissions };
            let targeting = || loads.iter().filter(|load| load.connection == *connection);
            let outcomes = match if mode == Mode::Apply { deployer.apply(&objects) } else { deployer.preview(&objects) } {
                Ok(outcomes) => outcomes,
                Err(error) => {
                    deployment.fail(connection.clone(), error, targeting());
                    continue;
                }
            };
            for (object, outcome) in objects.iter().zip(outcomes) {
                let label = object.label();
                let error = match outcome {
                    Ok(statements) if statements.is_empty() => continue,
                    Ok(_) if mode == Mode::Compare => Error::failed(format!(
                        "`{label}` is missing or differs from the plan; `bimlc deploy --dry-run` prints the SQL that it needs"
                    )),
                    Ok(statements) => {
                        (self.observer)(Event::Deployed { connection, object: &label, statements: &statements });
                        continue;
                    }
                    Err(error) => error.at(format_args!("cannot deploy `{label}`")),
                };
                let needs_it = |load: &&&Load| match object {
                    Object::Table(_, Role::Own) => load.connection == *connection,
                    Object::Table(_, Role::Staged(owner)) => owner.name == load.name,
                    Object::View(view) => load.views.contains(&view.name),
                    _ => false,
                };
                deployment.fail(format!("{connection}: {label}"), error, loads.iter().filter(needs_it));
            }
        }
        Ok(deployment)
    }

    /// The selected loads' tables, the views that they read or feed, and those views' other tables; fewer for `table:NAME`.
    fn needed_objects(&self, connection: &str, loads: &[&Load], mode: Mode) -> Vec<Object<'_>> {
        let mut objects = objects(self.plan, connection);
        let mut needed: HashSet<&String> = loads.iter().map(|load| &load.name).collect();
        if mode == Mode::Compare {
            objects.retain(|object| match object {
                Object::Table(_, Role::Staged(load)) => needed.contains(&load.name),
                Object::Table(_, Role::Own) => loads.iter().any(|load| load.connection == connection),
                _ => false,
            });
        } else if !self.options.select.is_empty() && self.selectors().all(|it| matches!(it, Selector::Table(_))) {
            keep_what_loads_use(&mut objects, self.plan, connection, loads);
        } else if !self.options.select.is_empty() {
            let read: HashSet<_> = loads.iter().flat_map(|load| &load.views).collect();
            let views = self
                .plan
                .views
                .iter()
                .filter(|view| read.contains(&view.name) || view.after.iter().any(|name| needed.contains(name)));
            needed.extend(views.flat_map(|view| &view.after).collect::<Vec<_>>());
            let is_target = self.plan.loads.iter().any(|load| load.connection == connection && needed.contains(&load.name));
            objects.retain(|object| match object {
                Object::Table(_, Role::Staged(load)) => needed.contains(&load.name),
                Object::View(view) => {
                    read.contains(&view.name) || (is_target && view.after.iter().all(|name| needed.contains(name)))
                }
                Object::Table(_, Role::Own) => {
                    is_target || self.plan.views.iter().any(|view| view.connection == connection && read.contains(&view.name))
                }
                _ => true,
            });
        }
        objects
    }
}

/// Leaves out the views that the loads only feed, or each of many separate runs would deploy the tables of all the others.
fn keep_what_loads_use(objects: &mut Vec<Object>, plan: &Plan, connection: &str, loads: &[&Load]) {
    let read: HashSet<_> = loads.iter().flat_map(|load| &load.views).collect();
    let views: Vec<_> = plan.views.iter().filter(|view| read.contains(&view.name)).collect();
    let staged: HashSet<_> = loads.iter().map(|load| &load.name).chain(views.iter().flat_map(|view| &view.after)).collect();
    let keeps_state = plan.loads.iter().any(|load| load.connection == connection && staged.contains(&load.name))
        || views.iter().any(|view| view.connection == connection);

    // The plan does not say who uses a declared table, so any mention of its name counts.
    let of_loads = loads.iter().flat_map(|load| load.database().map(|input| &input.sql).into_iter().chain(&load.after_sql));
    let mut sql: String = of_loads.chain(views.iter().map(|view| &view.sql)).map(|sql| sql.to_lowercase()).collect();
    let (dialect, mut schemas) = (dialect(plan.connections[connection].engine), HashSet::new());
    // Backwards, since an object comes after its schema and the tables that it refers to.
    objects.reverse();
    objects.retain(|object| {
        let is_used = match object {
            Object::Schema(name) => schemas.contains(name),
            Object::View(view) => read.contains(&view.name),
            Object::Table(_, Role::Own) => keeps_state,
            Object::Table(_, Role::Staged(load)) => staged.contains(&load.name),
            Object::Table(table, Role::Declared(_)) => {
                let is_named = table.name.name.to_lowercase().split(['"', ']']).all(|part| sql.contains(part));
                sql.extend(table.constraints.iter().filter(|_| is_named).map(|constraint| constraint.to_lowercase()));
                is_named
            }
        };
        schemas.extend(object.name().filter(|_| is_used).and_then(|name| dialect.stored_name(name).schema));
        is_used
    });
    objects.reverse();
}
