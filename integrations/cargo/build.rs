use shaderd_client::{BuildError, Shaders};

fn main() -> Result<(), BuildError> {
    print!("{}", Shaders::new("../shaders").flags(["-I", "../shaders/include"]).build()?);
    Ok(())
}
