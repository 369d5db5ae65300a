//! What a back end wrote, and how reflection reports it.

use crate::{
    Translation,
    merge::Merged,
    resource::Count,
    slots::{Api, Placed},
};
use serde_json::{Value, json};
use shaderd_model::Stage;

pub struct Written {
    pub api: Api,
    /// `None` for WGSL, which has no versions.
    pub version: Option<String>,
    /// One for all entry points, or one for each.
    pub texts: Vec<String>,
    pub entry_points: Vec<EntryPoint>,
    /// The ids of specialisation constants that can no longer be set.
    pub fixed_constants: Vec<u32>,
}

pub struct EntryPoint {
    pub name: String,
    pub translated_name: String,
    pub stage: Stage,
    pub resources: Vec<Placed>,
    /// In GLSL and ESSL, those that the driver must have.
    pub extensions: Vec<String>,
}

impl EntryPoint {
    pub fn new(name: &str, translated_name: &str, stage: Stage, resources: Vec<Placed>) -> Self {
        let (name, translated_name) = (name.to_owned(), translated_name.to_owned());
        Self { name, translated_name, stage, resources, extensions: Vec::new() }
    }
}

impl Written {
    pub fn one(api: Api, version: Option<String>, text: String, entry_points: Vec<EntryPoint>) -> Self {
        Self { api, version, texts: vec![text], entry_points, fixed_constants: Vec::new() }
    }

    /// Writes each entry point to a text of its own.
    pub fn each<E>(
        api: Api,
        version: impl ToString,
        files: impl Iterator<Item = Result<(String, EntryPoint), E>>,
    ) -> Result<Self, E> {
        let (texts, entry_points) = files.collect::<Result<_, _>>()?;
        Ok(Self { api, version: Some(version.to_string()), texts, entry_points, fixed_constants: Vec::new() })
    }

    /// Makes one file of all the entry points.
    pub fn merged_if(mut self, is_wanted: bool) -> Self {
        if is_wanted && self.texts.len() > 1 {
            let mut merged = Merged::default();
            for (text, entry) in self.texts.iter().zip(&mut self.entry_points) {
                entry.translated_name = merged.add(text, &entry.translated_name);
            }
            self.texts = vec![merged.text];
        }
        self
    }

    /// SPIR-V lets entry points of different stages share a name.
    fn file_label(&self, entry: &EntryPoint) -> String {
        let is_shared = self.entry_points.iter().any(|other| other.name == entry.name && other.stage != entry.stage);
        let name = entry.name.replace(|c: char| !c.is_alphanumeric(), "_");
        if is_shared { format!("{name}.{}", entry.stage.extension()) } else { name }
    }
}

impl From<Written> for Translation {
    fn from(written: Written) -> Self {
        let entry_points = written.entry_points.iter().map(|entry| describe_entry_point(entry, written.api));
        let mut mapping = json!({ "entry_points": entry_points.collect::<Value>() });
        if let Some(version) = &written.version {
            mapping["version"] = json!(version);
        }
        if !written.fixed_constants.is_empty() {
            mapping["fixed_constants"] = json!(written.fixed_constants);
        }
        match written.api {
            Api::OpenGl => mapping["dialect"] = json!("opengl"),
            Api::Vulkan => mapping["dialect"] = json!("vulkan"),
            _ => {}
        }
        let labels = match written.texts.len() {
            1 => vec![None],
            _ => written.entry_points.iter().map(|entry| Some(written.file_label(entry))).collect(),
        };
        Self { files: labels.into_iter().zip(written.texts).collect(), mapping }
    }
}

fn describe_entry_point(entry: &EntryPoint, api: Api) -> Value {
    let mut resources: Vec<_> = entry.resources.iter().collect();
    resources.sort_by_key(|placed| placed.resource.key);
    let mut fields = json!({
        "name": entry.name,
        "translated_name": entry.translated_name,
        "stage": entry.stage,
        "resources": resources.into_iter().map(|placed| describe_resource(placed, api)).collect::<Value>(),
    });
    if !entry.extensions.is_empty() {
        fields["extensions"] = json!(entry.extensions);
    }
    fields
}

fn describe_resource(placed: &Placed, api: Api) -> Value {
    let resource = &placed.resource;
    let mut fields = json!({ "name": resource.name, "kind": resource.kind });
    if let Some((set, binding)) = resource.set_and_binding() {
        fields["set"] = json!(set);
        fields["binding"] = json!(binding);
    }
    match resource.count {
        Count::One => {}
        Count::Array(length) => fields["count"] = json!(length),
        Count::Unbounded => fields["count"] = json!(0),
    }
    for slot in &placed.slots {
        fields[slot.role.name()] = json!(slot.index);
        if let Some(space) = slot.space {
            fields["space"] = json!(space);
        }
    }
    if matches!(api, Api::Direct3d11 | Api::Direct3d12) {
        let registers = placed.slots.iter().map(|slot| format!("{}{}", slot.table.register(), slot.index));
        fields["registers"] = registers.collect();
    }
    if let Some(identifier) = &placed.identifier {
        fields["identifier"] = json!(identifier);
    }
    if let Some((set, binding)) = placed.sampled_with {
        fields["sampled_with"] = json!({ "set": set, "binding": binding });
    }
    fields
}
