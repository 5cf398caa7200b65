//! Reading the rows' config, and the settings that all rows share.

mod fields;
mod overrides;
mod settings;

pub use fields::{Fields, Read, RowConfig};
pub use overrides::{FormValues, with_key};
pub use settings::{Settings, default_data_dir};
