//! Downloads, which overwrite the file that they are saved as.

use super::files::each;
use crate::model::{Args, Content, Invocation, Outcome, Status, Word};
use crate::world::{Links, World};

const CURL_VALUED: &str = "o D c X H d u A e F T b m w x K r E C Y y z U output dump-header cookie-jar request header data \
    data-raw data-binary json user form upload-file max-time connect-timeout retry write-out proxy output-dir url cacert cert key \
    resolve cookie referer user-agent data-urlencode unix-socket";
const WGET_VALUED: &str = "O o a P t T U i e output-document output-file directory-prefix tries timeout header \
    method post-data";

pub(super) fn run(world: &mut World, program: &str, call: &Invocation) -> Option<Outcome> {
    let args = Args::parse(
        call.args(),
        match program {
            "curl" => CURL_VALUED,
            "wget" => WGET_VALUED,
            _ => return None,
        },
    );
    super::requests::check(world, &args);
    let remote_names =
        args.operands.iter().map(|url| super::inspect::basename(url.split(['?', '#']).next().unwrap_or(url), ""));
    let (named, folder, keeps_name) = match program {
        "curl" => ("o D c output dump-header cookie-jar", "output-dir", args.has("O remote-name remote-name-all")),
        // Without -N, wget numbers a new file rather than replace an old one.
        _ => ("O o output-document output-file", "P directory-prefix", args.has("N timestamping")),
    };
    let in_folder = |name: Word| args.value(folder).map_or(name.clone(), |folder| Word::join([folder, &name], "/"));
    let mut targets: Vec<Word> = args.values(named).filter(|name| name.as_str() != "-").cloned().collect();
    targets.extend(remote_names.filter(|_| keeps_name).map(in_folder));
    let spares = args.has("no-clobber") || call.args().iter().any(|arg| arg.as_str() == "-nc");
    each(world, call, if spares { &[] } else { &targets }, Links::Follow, |world, file| {
        if args.has("create-dirs")
            && let Some(parent) = file.path.parent()
        {
            let parent = world.at(parent, Links::Follow);
            world.make_dir(&parent);
        }
        let file = world.at(&file.path, Links::Follow);
        world.write(&file, Content::unknown())
    });
    world.ran_unknown |= program == "wget" && targets.is_empty();
    Some(Outcome::printing(Status::Unknown, Word::unknown()))
}
