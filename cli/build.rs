fn main() {
    // The shipped models are compiled in.
    println!("cargo::rerun-if-changed=../public/models");
}
