//! `shaderctl variants`, which asks no daemon.

use super::app::App;
use super::arguments::Variants;
use serde_json::json;
use shaderd_builder::{Result, Unit, variant_units};

impl App {
    pub(super) fn variants(&mut self, Variants { file, name, flags }: Variants) -> Result<()> {
        let source = name.unwrap_or_else(|| file.file_name().unwrap_or_default().into());
        for unit in variant_units(&self.spec(&file, None, flags)?, None)? {
            let unit = Unit { source: source.clone(), ..unit };
            let outputs: Vec<_> =
                unit.emit.iter().map(|&kind| unit.output_name(kind, None).display().to_string()).collect();
            let json = json!({ "variant": unit.variant.name, "outputs": outputs });
            self.report.result(&json, format_args!("'{}' -> {}", unit.variant.name, outputs.join(", ")))?;
        }
        Ok(())
    }
}
