//! `compaudit schema`.

use anyhow::Result;
use clap::{Args, ValueEnum};
use schemars::generate::SchemaSettings;

use super::{Context, Status};
use crate::output::json;
use crate::{compare, export, gate, report, threshold};

/// Print the JSON Schema of a command's output
#[derive(Debug, Args)]
#[command(after_help = "Example:\n  compaudit schema report > report.schema.json")]
pub(super) struct Schema {
    /// Which output
    #[arg(value_enum, default_value_t)]
    output: Output,
}

#[derive(Clone, Copy, Debug, Default, ValueEnum)]
enum Output {
    /// The output of scan, show and diff
    #[default]
    #[value(aliases = ["scan", "show", "diff"])]
    Report,
    /// The output of check
    Check,
    /// The output of review
    Review,
    /// The output of trace
    Trace,
    /// The output of compare
    Compare,
    /// The output of threshold
    Threshold,
    /// The output of skills
    Skills,
    /// The output of recover
    Recover,
    /// The output of recall
    Recall,
    /// One line of the output of export
    Export,
}

impl Schema {
    pub fn run(self, context: &Context) -> Result<Status> {
        let generator = SchemaSettings::draft2020_12().for_serialize().into_generator();
        let schema = match self.output {
            Output::Report => generator.into_root_schema_for::<report::Report>(),
            Output::Check => generator.into_root_schema_for::<gate::Checked>(),
            Output::Review => generator.into_root_schema_for::<report::Review<'_>>(),
            Output::Trace => generator.into_root_schema_for::<report::Trace>(),
            Output::Compare => generator.into_root_schema_for::<compare::Comparison>(),
            Output::Threshold => generator.into_root_schema_for::<threshold::Forecast>(),
            Output::Skills => generator.into_root_schema_for::<report::SkillsReport>(),
            Output::Recover => {
                let mut schema =
                    generator.into_root_schema_for::<Option<super::recover::Document<'_>>>();
                schema.insert("title".into(), "Brief".into());
                schema
            }
            Output::Recall => generator.into_root_schema_for::<super::recall::Document<'_>>(),
            Output::Export => generator.into_root_schema_for::<export::Line>(),
        };
        context.console.emit(|out| json::document(out, &schema))?;
        Ok(Status::Done)
    }
}
