//! Finds the format and the column types that load a file, from all of its rows.

mod profile;

use super::{DataFile, Kind, delimited};
use crate::diagnostic::{Error, Result};
use crate::plan::Format;
use crate::types::{DataType, Field, Value};
use profile::{MARKS, ORDERS, Profile};

pub struct Suggestion {
    /// What was given, and what the file showed.
    pub format: Format,
    pub fields: Vec<Field>,
    /// For each field, what its reader should know about its type.
    pub notes: Vec<Option<String>>,
    pub trial: Trial,
}

/// How reading the file with the suggestion went.
#[derive(Default)]
pub struct Trial {
    pub rows: u64,
    pub bad_rows: u64,
    pub first_fault: Option<String>,
}

/// Reads the file once to choose the types, and again to prove them.
pub fn suggest(file: &DataFile) -> Result<Suggestion> {
    let (mut fields, mut format) = (file.fields()?, file.format.clone());
    if matches!(file.kind(), Kind::Text) {
        format.delimiter = delimited::delimiter(file)?;
    }
    let profiles = profiles(&DataFile { format: &format, ..*file }, &fields)?;
    let proved = |proof: fn(&Profile) -> Option<usize>| [0, 1].map(|way| profiles.iter().any(|one| proof(one) == Some(way)));
    let settled = |proofs: [bool; 2]| (0..2).find(|&way| proofs[way] && !proofs[1 - way]);
    let marks = proved(Profile::proved_mark);
    let sure_mark = MARKS.iter().position(|&mark| Some(mark) == format.decimal).or(settled(marks));
    // As in a load, it is a point unless something proves a comma.
    let mark = sure_mark.or((marks == [false; 2]).then_some(0));
    let order = ORDERS.iter().position(|&order| Some(order) == format.date_order).or(settled(proved(Profile::proved_order)));
    (format.decimal, format.date_order) = (format.decimal.or((mark == Some(1)).then_some(',')), order.map(|way| ORDERS[way]));

    let mut notes = vec![None; fields.len()];
    // A file with types of its own keeps them.
    for column in (0..fields.len()).filter(|&column| fields[column].data_type == DataType::TEXT).collect::<Vec<_>>() {
        (fields[column].data_type, notes[column]) = profiles[column].verdict(mark, order);
        if sure_mark.is_none() && fields[column].data_type.is_number() && profiles[column].hangs_on_mark() {
            notes[column] = Some("read with a decimal point; set `decimal` if the file has decimal commas".into());
        }
    }
    loop {
        let (trial, misfits) = try_out(&DataFile { format: &format, ..*file }, &fields)?;
        let mut is_proved = true;
        for ((field, profile), _) in fields.iter_mut().zip(&profiles).zip(misfits).filter(|(_, is_misfit)| *is_misfit) {
            let wider = if field.data_type.is_text() { DataType::TEXT } else { profile.text_type() };
            is_proved &= std::mem::replace(&mut field.data_type, wider) == wider;
        }
        match &trial.first_fault {
            _ if !is_proved => {}
            Some(fault) if trial.bad_rows == trial.rows => {
                return Err(Error::data(format!("every row is bad; the first is {fault}")));
            }
            _ => return Ok(Suggestion { format, fields, notes, trial }),
        }
    }
}

fn profiles(file: &DataFile, fields: &[Field]) -> Result<Vec<Profile>> {
    let mut profiles = vec![Profile::new(); fields.len()];
    file.read(fields, false, &mut |batch| {
        let mut is_bad = vec![false; batch.rows];
        batch.faults.iter().for_each(|fault| is_bad[fault.row] = true);
        for (profile, column) in profiles.iter_mut().zip(&batch.columns) {
            for row in (0..batch.rows).filter(|&row| !is_bad[row]) {
                if let Value::Text(text) = column.get(row) {
                    profile.add(&text, file.format.two_digit_year_max);
                }
            }
        }
        Ok(())
    })?;
    Ok(profiles)
}

/// Also says of each field whether its type alone spoilt a row.
fn try_out(file: &DataFile, fields: &[Field]) -> Result<(Trial, Vec<bool>)> {
    let (mut trial, mut misfits) = (Trial::default(), vec![false; fields.len()]);
    file.read(fields, false, &mut |batch| {
        trial.rows += batch.rows as u64;
        for faults in batch.faults.chunk_by(|a, b| a.row == b.row) {
            trial.bad_rows += 1;
            trial.first_fault.get_or_insert_with(|| batch.describe(&faults[0], |column| &fields[column].name));
            if faults.iter().all(|fault| fault.mismatch.is_some()) {
                faults.iter().filter_map(|fault| fault.column).for_each(|column| misfits[column] = true);
            }
        }
        Ok(())
    })?;
    Ok((trial, misfits))
}
