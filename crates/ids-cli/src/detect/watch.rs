//! From batches of rows to written alerts, and the totals.

use std::io::Write;

use anyhow::Result;
use ids_core::NORMAL;
use ids_detector::{Assessment, Model};
use ids_flow::Batch;
use rayon::prelude::*;

use super::incidents::Incidents;
use super::silence::Silence;
use crate::alerts::{Alert, AlertWriter, Reason};
use crate::bad_lines::BadLines;
use crate::data::Gaps;
use crate::text::{count, note};

/// Alerts whose lines one task writes.
const TASK_ALERTS: usize = 2048;

pub struct Watch<'a> {
    model: &'a Model,
    writer: AlertWriter,
    silence: Option<Silence>,
    incidents: Option<Incidents>,
    writes_all: bool,
    explains: bool,
    gaps: Gaps,
    rows: usize,
    bad_lines: BadLines,
    alerts: usize,
}

impl<'a> Watch<'a> {
    pub fn new(
        model: &'a Model,
        writer: AlertWriter,
        silence: Option<Silence>,
        incidents: Option<Incidents>,
        writes_all: bool,
        explains: bool,
    ) -> Self {
        let (gaps, rows, bad_lines, alerts) = (Gaps::default(), 0, BadLines::default(), 0);
        Self {
            model,
            writer,
            silence,
            incidents,
            writes_all,
            explains,
            gaps,
            rows,
            bad_lines,
            alerts,
        }
    }

    pub fn take(&mut self, batch: &Batch, out: &mut dyn Write) -> Result<()> {
        let rows_before = self.rows + self.bad_lines.count;
        self.bad_lines.report(&batch.bad_lines);
        if !batch.table.is_empty() {
            self.judge(batch, rows_before, out)?;
        }
        self.write_incidents(batch.is_live, out)
    }

    fn judge(&mut self, batch: &Batch, rows_before: usize, out: &mut dyn Write) -> Result<()> {
        let Batch { table, connections, .. } = batch;
        let assessment = self.model.assess(table)?;
        self.gaps.add(table, &self.model.encoder().encode(table)?);
        self.rows += table.len();
        let mut alerts = self.verdicts(batch, &assessment, rows_before);
        if let Some(incidents) = &mut self.incidents {
            incidents.add(connections, alerts);
            return explain(incidents.alerts_after(rows_before), &assessment, self.explains);
        }
        let raised = alerts.iter_mut().filter(|alert| alert.is_alert).collect();
        explain(raised, &assessment, self.explains)?;
        self.writer.read_from(table.identifier_names());
        let lines = |alerts: &[Alert]| {
            let mut lines = String::new();
            alerts.iter().for_each(|alert| self.writer.write(alert, None, Some(table), &mut lines));
            lines
        };
        let lines: Vec<String> = alerts.par_chunks(TASK_ALERTS).map(lines).collect();
        Ok(lines.iter().try_for_each(|lines| out.write_all(lines.as_bytes()))?)
    }

    /// Those that are to be written.
    fn verdicts(&mut self, batch: &Batch, of: &Assessment<'_>, rows_before: usize) -> Vec<Alert> {
        let Batch { connections, bad_lines, sensor, .. } = batch;
        let mut alerts = Vec::new();
        for (at, class) in of.scores().verdicts().into_iter().enumerate() {
            let is_noise = |silence: &mut Silence| silence.silences(class, connections.get(at));
            let is_alert = class != NORMAL && !self.silence.as_mut().is_some_and(is_noise);
            self.alerts += usize::from(is_alert);
            if is_alert || self.writes_all {
                // A bad line keeps its number, so that those after it can be found by theirs.
                let bad_before = bad_lines.partition_point(|bad| bad.rows_before <= at);
                alerts.push(Alert {
                    row: rows_before + bad_before + at + 1,
                    at,
                    is_alert,
                    class,
                    score: of.scores().attack_score(at),
                    p_value: of.p_value(at),
                    is_known: None,
                    reasons: Vec::new(),
                    traffic: connections.get(at).copied().zip(*sensor),
                });
            }
        }
        alerts
    }

    fn write_incidents(&mut self, is_live: bool, out: &mut dyn Write) -> Result<()> {
        let mut lines = String::new();
        if let Some(incidents) = &mut self.incidents {
            incidents.report(is_live, |alert, group| {
                self.writer.write(alert, Some(group), None, &mut lines);
            });
        }
        out.write_all(lines.as_bytes())?;
        // The next rows of a live log may be hours away.
        Ok(out.flush()?)
    }

    pub fn end_incidents(&mut self, out: &mut dyn Write) -> Result<()> {
        self.incidents.iter_mut().for_each(Incidents::end_all);
        self.write_incidents(false, out)
    }

    /// Prints the totals. Input of which no line could be read is an error.
    pub fn report(&self, was_interrupted: bool) -> Result<()> {
        self.gaps.report();
        self.silence.iter().for_each(Silence::report);
        let start = if was_interrupted { "interrupted: " } else { "" };
        let totals = [
            Some(format!("{start}{} in {}", count(self.alerts, "alert"), count(self.rows, "row"))),
            self.incidents.as_ref().map(|incidents| count(incidents.opened(), "incident")),
            self.silence.as_ref().map(|silence| format!("{} silenced", silence.total())),
            self.bad_lines.total(),
        ];
        note(totals.into_iter().flatten().collect::<Vec<_>>().join("; "));
        self.bad_lines.check_beside(self.rows)
    }
}

/// Says of each of `alerts` whether it is known, and if asked why it was raised.
fn explain(alerts: Vec<&mut Alert>, assessment: &Assessment<'_>, has_reasons: bool) -> Result<()> {
    let rows: Vec<usize> = alerts.iter().map(|alert| alert.at).collect();
    if has_reasons {
        alerts.into_par_iter().zip(assessment.explain(&rows)?).for_each(|(alert, why)| {
            alert.is_known = Some(why.is_known);
            alert.reasons = why.reasons.into_iter().map(Reason::from).collect();
        });
    } else {
        for (alert, is_known) in alerts.into_iter().zip(assessment.recognises(&rows)) {
            alert.is_known = Some(is_known);
        }
    }
    Ok(())
}
