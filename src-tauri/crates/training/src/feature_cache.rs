//! Each image is decoded once and read from the cache ever after, so neither memory nor the time of a step grows with the
//! images. For a frozen encoder the cache holds features, and for a trained one, small copies of the pictures. Entries
//! are named by the image file's hash, so runs, data sets and models share them.

mod filling;
mod index;

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use dataset::Split;
use image::GrayImage;
use imaging::Radiograph;
use nn::{Device, EncoderConfig, Features, Framing, ImageEncoder, Jitter, Precision, Progress, Reduced, Tensors};
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::json;
use sha2::{Digest, Sha256};

use crate::corpus::Corpus;
use crate::entries::{self, store};
use crate::{Error, Result, Workplace};
use index::{FileHash, hash_of};

/// The folder of the copies, which serve any encoder of their size.
const PICTURES: &str = "fields";

/// One case's image: as it is (view 0), or with one of its fixed changes of pose and exposure.
#[derive(Clone, Copy, Debug)]
pub struct View {
    pub case: usize,
    pub number: usize,
}

impl View {
    pub fn plain(case: usize) -> Self {
        Self { case, number: 0 }
    }
}

pub struct FeatureCache {
    /// By case.
    images: HashMap<usize, Image>,
    folder: PathBuf,
    config: EncoderConfig,
    device: Device,
    /// A trained encoder, whose features change with each step and so are never stored. Or a frozen one, once it has had
    /// to replace a damaged entry.
    encoder: OnceLock<ImageEncoder>,
    /// How many images are encoded at once.
    batch: usize,
}

struct Image {
    path: PathBuf,
    hash: FileHash,
    views: usize,
}

impl Image {
    fn jitter(&self, number: usize) -> Jitter {
        if number == 0 {
            return Jitter::NONE;
        }
        let mut generator = ChaCha8Rng::from_seed(self.hash);
        generator.set_stream(number as u64);
        Jitter::draw(&mut generator)
    }
}

impl FeatureCache {
    /// Makes the entries that the cache lacks; a damaged one is replaced when it is read. `wanted` has each case with its
    /// number of views. A trained encoder is among the model's `tensors`, and follows their updates.
    pub fn fill(
        corpus: &Corpus,
        wanted: &[(usize, usize)],
        (config, tensors): (&EncoderConfig, &Tensors),
        place: Workplace,
    ) -> Result<Self> {
        let (folder, encoder) = match config.trained {
            true => (PICTURES.into(), ImageEncoder::load(config, tensors, place.device, &|_, _| ())?.into()),
            false => (config.key() + Precision::current().cache_suffix(), OnceLock::new()),
        };
        let mut cache = Self {
            images: HashMap::new(),
            folder: place.feature_cache.join(folder),
            config: config.clone(),
            device: place.device.clone(),
            encoder,
            batch: match config.image_size {
                // On the CPU small batches stay in its caches. A GPU wants large ones, if their attention fits.
                _ if place.device.is_cpu() => 2,
                ..=224 => 128,
                _ => 16,
            },
        };
        cache.take_in(corpus, wanted, place)?;
        Ok(cache)
    }

    /// Each of `cases` as it is.
    pub fn plain(
        corpus: &Corpus,
        cases: &[usize],
        model: (&EncoderConfig, &Tensors),
        place: Workplace,
    ) -> Result<Self> {
        Self::fill(corpus, &cases.iter().map(|&case| (case, 1)).collect::<Vec<_>>(), model, place)
    }

    /// The features of squares that are in no file, through the frozen encoder, which is loaded into `encoder` if it is needed.
    /// For a trained one they are [`Self::inputs`].
    pub fn of_pictures(&self, pictures: &[&GrayImage], encoder: &mut Option<ImageEncoder>) -> Result<Vec<Features>> {
        if self.config.trained {
            let square =
                |picture: &GrayImage| nn::square(picture, Framing::of(picture), self.config.image_size, &Jitter::NONE);
            return pictures
                .iter()
                .map(|picture| Ok(Features::of_square(&square(picture), Framing::of(picture))?))
                .collect();
        }
        let path = |picture: &GrayImage| self.folder.join(hex::encode(Sha256::digest(picture.as_raw())));
        let missing = pictures.iter().filter(|picture| read(&path(picture)).is_err());
        for batch in missing.map(|&picture| (picture, Framing::of(picture))).collect::<Vec<_>>().chunks(self.batch) {
            let encoder = match encoder {
                Some(loaded) => loaded,
                None => encoder.insert(self.frozen_encoder(&|_, _| ())?),
            };
            batch
                .iter()
                .zip(encoder.encode_batch(batch)?)
                .try_for_each(|(picture, it)| store(&path(picture.0), &it.to_bytes()).map(drop))?;
        }
        pictures.iter().map(|picture| read(&path(picture))).collect()
    }

    /// What `make` gives for the images of `cases`, kept beside their features. `what` must change whenever that would.
    pub fn remembered<T: Serialize + DeserializeOwned>(
        &self,
        what: &str,
        cases: &[usize],
        make: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        let hashes = cases.iter().map(|case| self.images[case].hash);
        entries::remembered(&self.folder, hashes.fold(Sha256::new().chain_update(what), Digest::chain_update), make)
    }

    /// Fails if one file serves both a training and a held-out study, whatever their patients' ids.
    pub fn check_for_leaks(&self, corpus: &Corpus) -> Result<()> {
        let trains = |case: usize| corpus.cases[case].study.split == Split::Train;
        let trained: HashSet<_> =
            self.images.iter().filter(|(case, _)| trains(**case)).map(|(_, image)| image.hash).collect();
        let leaks = self.images.iter().filter(|(case, image)| !trains(**case) && trained.contains(&image.hash));
        leaks
            .map(|(case, _)| *case)
            .min()
            .map_or(Ok(()), |case| Err(Error::Leak(corpus.cases[case].study.image.clone())))
    }

    /// Of the images, their boxes and their masks, case by case.
    pub fn fingerprint(&self, corpus: &Corpus) -> String {
        let mut hash = Sha256::new();
        for (case, image) in
            corpus.cases.iter().enumerate().filter_map(|(at, case)| Some((case, self.images.get(&at)?)))
        {
            hash.update(image.hash);
            for region in &case.boxes {
                hash.update(json!([region.finding, region.polygon()]).to_string());
            }
            hash.update(case.study.mask.as_ref().and_then(|mask| fs::read(mask).ok()).unwrap_or_default());
        }
        hex::encode(hash.finalize())
    }

    /// One of a case's views, at random.
    pub fn any_view(&self, case: usize, generator: &mut impl rand::Rng) -> View {
        View { case, number: generator.random_range(0..self.images[&case].views) }
    }

    pub fn jitter(&self, view: View) -> Jitter {
        self.images[&view.case].jitter(view.number)
    }

    pub fn load(&self, views: &[View]) -> Result<Vec<Features>> {
        if !self.config.trained {
            return views.par_iter().map(|&view| self.stored_features(view)).collect();
        }
        let encode = |views: &[View]| Ok(self.encoder()?.encode_squares(&self.stored_squares(views)?)?);
        Ok(views.chunks(self.batch).map(encode).collect::<Result<Vec<_>>>()?.concat())
    }

    pub fn load_plain(&self, cases: &[usize]) -> Result<Vec<Features>> {
        self.load(&cases.iter().copied().map(View::plain).collect::<Vec<_>>())
    }

    /// What a training batch holds: features, or the squares from which a trained encoder makes them.
    pub fn inputs(&self, views: &[View]) -> Result<Vec<Features>> {
        if !self.config.trained {
            return self.load(views);
        }
        let squares = self.stored_squares(views)?;
        squares.par_iter().map(|(square, framing)| Ok(Features::of_square(square, *framing)?)).collect()
    }

    fn stored_features(&self, View { case, number }: View) -> Result<Features> {
        let image = &self.images[&case];
        let entry = self.path(image, number);
        read(&entry).or_else(|_| {
            let square = self.square(image, number, &self.reduce_again(image, number)?);
            let features = self.encoder()?.encode_squares(&[square])?.remove(0);
            store(&entry, &features.to_bytes())?;
            Ok(features)
        })
    }

    fn stored_squares(&self, views: &[View]) -> Result<Vec<(Vec<f32>, Framing)>> {
        let entries: Vec<_> = views.iter().map(|view| self.path(&self.images[&view.case], view.number)).collect();
        let square = |(&View { case, number }, entry, bytes): (&View, &PathBuf, Vec<u8>)| {
            let image = &self.images[&case];
            if let Some(copy) = Reduced::from_bytes(&bytes) {
                return Ok(self.square(image, number, &copy));
            }
            let copy = self.reduce_again(image, number)?;
            store(entry, &copy.to_bytes())?;
            Ok(self.square(image, number, &copy))
        };
        (views, &entries, entries::read_together(&entries)).into_par_iter().map(square).collect()
    }

    /// Another picture must never be stored under this one's hash.
    fn reduce_again(&self, Image { path, hash, .. }: &Image, number: usize) -> Result<Reduced> {
        let bytes = imaging::read_file(path).map_err(image_error(path))?;
        if hash_of(&bytes) != *hash {
            return Err(Error::Changed(path.clone()));
        }
        Ok(Reduced::of(&decoded(&bytes, path)?, self.long_side(number)))
    }

    /// Pair under no lock: a worker that waits for the pool may be handed another task that needs it.
    fn encoder(&self) -> Result<&ImageEncoder> {
        match self.encoder.get() {
            Some(encoder) => Ok(encoder),
            None => self.frozen_encoder(&|_, _| ()).map(|loaded| self.encoder.get_or_init(|| loaded)),
        }
    }

    fn frozen_encoder(&self, progress: Progress) -> Result<ImageEncoder> {
        Ok(ImageEncoder::load(&self.config, &Tensors::new(), &self.device, progress)?)
    }

    fn square(&self, image: &Image, number: usize, copy: &Reduced) -> (Vec<f32>, Framing) {
        (copy.square(self.config.image_size, &image.jitter(number)), copy.framing)
    }

    fn long_side(&self, number: usize) -> usize {
        Reduced::long_side(self.config.image_size, number > 0)
    }

    fn path(&self, image: &Image, number: usize) -> PathBuf {
        self.folder.join(self.name(image, number))
    }

    fn name(&self, image: &Image, number: usize) -> String {
        let which = if self.config.trained { self.long_side(number) } else { number };
        format!("{}-{which}", hex::encode(image.hash))
    }
}

pub fn picture(path: &Path) -> Result<GrayImage> {
    Ok(Radiograph::open(path).map_err(image_error(path))?.picture())
}

fn decoded(bytes: &[u8], path: &Path) -> Result<GrayImage> {
    Ok(Radiograph::from_bytes(bytes).map_err(image_error(path))?.picture())
}

fn read(entry: &Path) -> Result<Features> {
    Ok(Features::from_bytes(&fs::read(entry).map_err(nn::Error::file(entry))?)?)
}

fn image_error(path: &Path) -> impl FnOnce(imaging::Error) -> Error {
    move |cause| Error::Image { path: path.to_owned(), cause }
}
