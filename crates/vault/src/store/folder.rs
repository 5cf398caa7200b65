//! Where a store is, and what lies where in it.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use base::paths;
use tempfile::TempPath;

use crate::error::At;
use crate::index::{self, Index};
use crate::node::{self, Digest, Key, Part};
use crate::{Result, Settings, journal, pack, sys};

/// Begins the name of every store but the default one. No checkpoint looks into such a folder.
pub const STORE_PREFIX: &str = ".dsh-safekeep-store-";
/// The folders of a store that its content is in.
pub const CONTENT_FOLDERS: [&str; 4] = [pack::FOLDER, Area::Objects.name(), Area::Clones.name(), Area::Links.name()];
/// The extension of a provisional link.
pub const WORKING_FILE: &str = "file";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Store(pub PathBuf);

/// The folders of files that are not in a pack.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Area {
    /// Whole files that format 1 stored, until they are packed.
    Objects,
    /// Whole files that share their blocks with the original.
    Clones,
    Links,
}

impl Area {
    pub const ALL: [Self; 3] = [Self::Objects, Self::Clones, Self::Links];

    const fn name(self) -> &'static str {
        match self {
            Self::Objects => "objects",
            Self::Clones => "clones",
            Self::Links => "links",
        }
    }

    fn part(self, file: &Path) -> Option<Part> {
        let name = file.file_stem()?.to_str()?;
        match self {
            Self::Links => Key::from_str_radix(name, 16).ok().map(Part::Link),
            _ => hex::decode(name).ok()?.try_into().ok().map(Part::Bytes),
        }
    }
}

impl Store {
    pub fn whole_file(&self, area: Area, digest: &Digest) -> PathBuf {
        self.sharded(area, &hex::encode(digest))
    }

    pub fn link(&self, key: Key, extension: &str) -> PathBuf {
        self.sharded(Area::Links, &format!("{key:016x}.{extension}"))
    }

    fn sharded(&self, area: Area, name: &str) -> PathBuf {
        self.0.join(area.name()).join(&name[..2]).join(name)
    }

    /// Each with the part that its name says it is.
    pub fn files(&self, area: Area) -> impl Iterator<Item = (PathBuf, Part)> + use<> {
        let files = children(&self.0.join(area.name())).flat_map(|shard| children(&shard));
        files.filter_map(move |file| area.part(&file).map(|part| (file, part)))
    }

    pub fn packs(&self) -> impl Iterator<Item = (PathBuf, pack::Name)> + use<> {
        children(&self.0.join(pack::FOLDER)).filter_map(|file| pack::name_of(&file).map(|name| (file, name)))
    }

    pub fn has_content(&self) -> bool {
        self.packs().next().is_some() || Area::ALL.into_iter().any(|area| self.files(area).next().is_some())
    }

    /// How the table `packs` names it.
    pub fn column(&self, index: &Index) -> Option<Vec<u8>> {
        (self.0 != index.dir()).then(|| index::path_blob(&self.0))
    }

    pub fn staging(&self) -> PathBuf {
        self.0.join("tmp")
    }

    /// A name that nothing has yet. Whatever gets it is removed unless it is placed.
    pub fn stage(&self) -> io::Result<TempPath> {
        TempPath::try_from_path(self.staging().join(format!("{:032x}", fastrand::u128(..))))
    }

    /// Makes a staged file durable, and gives it its name.
    pub fn place(&self, mut staged: TempPath, path: &Path) -> io::Result<()> {
        // A clone has the permissions of its original, and Windows flushes only what is open for writing.
        sys::set_mode(&staged, sys::PLAIN_MODE)?;
        File::options().write(true).open(&staged)?.sync_all()?;
        in_folder(path, || sys::replace(&staged, path))?;
        staged.disable_cleanup(true);
        Ok(())
    }

    pub fn hard_link(&self, original: &Path, link: &Path) -> io::Result<()> {
        in_folder(link, || fs::hard_link(paths::verbatim(original), link))
    }

    /// Makes the names in these folders of the store durable, and the folders themselves.
    pub fn sync_folders(&self, folders: &BTreeSet<PathBuf>) -> io::Result<()> {
        let inside = folders.iter().flat_map(|folder| folder.ancestors()).filter(|dir| dir.starts_with(&self.0));
        inside.collect::<BTreeSet<_>>().into_iter().try_for_each(sys::sync_folder)
    }

    pub fn prepare(&self) -> io::Result<()> {
        let created: Vec<&Path> = self.0.ancestors().take_while(|dir| !dir.exists()).collect();
        fs::create_dir_all(&self.0)?;
        sys::make_private(&self.0)?;
        if !self.0.join(".gitignore").exists() {
            fs::write(self.0.join(".gitignore"), "*\n")?;
        }
        fs::create_dir_all(self.staging())?;
        fs::create_dir_all(self.0.join(pack::FOLDER))?;
        sys::sync_folder(&self.0)?;
        created.into_iter().filter_map(Path::parent).try_for_each(sys::sync_folder)
    }

    pub fn is_present(&self) -> bool {
        self.0.join(pack::FOLDER).is_dir() || self.0.join(Area::Objects.name()).is_dir()
    }

    fn is_ready(&self) -> bool {
        self.0.join(pack::FOLDER).is_dir() && self.staging().is_dir()
    }
}

/// Runs `create`, making the folder of `path` if that is what it lacks.
fn in_folder(path: &Path, create: impl Fn() -> io::Result<()>) -> io::Result<()> {
    create().or_else(|error| match (error.kind(), path.parent()) {
        (io::ErrorKind::NotFound, Some(parent)) => fs::create_dir_all(parent).and_then(|()| create()),
        _ => Err(error),
    })
}

/// None for a folder that cannot be read.
pub fn children(dir: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(dir).into_iter().flatten().flatten().map(|entry| entry.path())
}

/// Every folder that holds a part of the vault, for the rule against wiping it. It creates no vault.
pub fn known_stores(settings: &Settings) -> Vec<PathBuf> {
    let dir = settings.vault_dir();
    let listed = || -> rusqlite::Result<Vec<PathBuf>> {
        let flags = rusqlite::OpenFlags::SQLITE_OPEN_READ_ONLY;
        let sql = rusqlite::Connection::open_with_flags(dir.join(index::INDEX_FILE), flags)?;
        sql.prepare("SELECT dir FROM stores")?.query_map([], |row| index::get_path(row, "dir"))?.collect()
    };
    let mut stores = listed().unwrap_or_default();
    stores.retain(|store| *store != dir);
    stores.insert(0, dir);
    stores
}

impl Index {
    /// Holds every listing, and the content of workspaces on its volume.
    pub fn default_store(&self) -> Store {
        Store(self.dir().to_owned())
    }

    pub fn stores(&self) -> Result<Vec<Store>> {
        let mut stores = self.listed_stores()?;
        if !stores.contains(&self.default_store()) {
            stores.push(self.default_store());
        }
        Ok(stores)
    }

    /// Those that are there, and of which this index knows all that is in use.
    pub fn sweepable_stores(&self) -> Result<Vec<Store>> {
        let query = "SELECT dir FROM stores WHERE unindexed OR of_original";
        let others = self.rows(query, [], |row| index::get_path(row, "dir"))?;
        let mut stores = self.stores()?;
        stores.retain(|store| store.is_present() && !others.contains(&store.0));
        Ok(stores)
    }

    fn listed_stores(&self) -> Result<Vec<Store>> {
        self.rows("SELECT dir FROM stores", [], |row| index::get_path(row, "dir").map(Store))
    }

    /// The default store lies beside the index, so it has come along if DSH's home was moved or copied.
    pub fn follow_move(&self) -> Result<()> {
        for old in self.stores()?.iter().filter(|store| store.0.ends_with("vault") && store.0 != self.dir()) {
            let is_copy = old.0.join(index::INDEX_FILE).exists();
            let old = index::path_blob(&old.0);
            if is_copy {
                // The original goes on adding to its other stores, unseen from here.
                let disown = "UPDATE stores SET of_original = 1 WHERE dir NOT IN (?, ?)";
                self.sql().execute(disown, [&old, &index::path_blob(self.dir())])?;
            }
            let new = index::path_blob(self.dir());
            self.sql().execute("DELETE FROM caches WHERE store = ?", [&old])?;
            self.sql().execute("UPDATE OR REPLACE stores SET dir = ? WHERE dir = ?", [&new, &old])?;
        }
        Ok(())
    }

    /// The store for a workspace, ready for writing, as the default store then is too.
    pub fn store_for(&self, workspace: &Path, settings: &Settings) -> Result<Store> {
        let listed = self.listed_stores()?;
        let ready = |store: Store| -> Result<Store> {
            if !listed.contains(&store) || !store.is_ready() {
                let dir = index::path_blob(&store.0);
                if !store.is_present() {
                    // If the store was removed, its stat caches promise content that is gone.
                    self.sql().execute("DELETE FROM caches WHERE store = ?", [&dir])?;
                }
                store.prepare().at(&store.0)?;
                self.sql().execute("INSERT OR IGNORE INTO stores (dir) VALUES (?)", [&dir])?;
                journal::note_store(self, &store.0);
            }
            Ok(store)
        };
        let default = ready(self.default_store())?;
        // Retention removes what its index does not know, so two indexes never share a store.
        let name = format!("{STORE_PREFIX}{}", hex::encode(&node::digest(&index::path_blob(self.dir()))[..4]));
        if let Some(dir) = &settings.store_dir {
            return ready(Store(paths::real(dir).join(name)));
        }
        let volume = |path: &Path| sys::identity(path).ok().map(|identity| identity.volume);
        let wanted = volume(workspace).filter(|wanted| Some(*wanted) != volume(self.dir()));
        let mut above: Vec<&Path> =
            workspace.ancestors().skip(1).take_while(|dir| wanted.is_some() && volume(dir) == wanted).collect();
        above.reverse();
        Ok(above.iter().find_map(|dir| ready(Store(dir.join(&name))).ok()).unwrap_or(default))
    }
}
