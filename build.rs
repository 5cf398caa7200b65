//! Sets up the addon's linking.

fn main() {
    napi_build::setup();
}
