//! One language's images in the form that its runtime reads, and the code that hands them over.

pub struct Package {
    /// The code knows each as `@offlink.image.<index>`.
    pub containers: Vec<Vec<u8>>,
    pub section: &'static str,
    pub alignment: usize,
    /// IR that defines `@offlink.register` and `@offlink.unregister`. No text of the user's goes into it.
    pub code: String,
}
