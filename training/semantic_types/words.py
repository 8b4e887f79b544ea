"""Short lists that no package has. They are model-labelled."""


def _list(text: str) -> list[str]:
    """Entries stand between spaces, and an underscore is a space within one."""
    return [entry.replace("_", " ") for entry in text.split()]


def _sets(text: str) -> list[list[str]]:
    return [_list(own) for own in text.split(";")]


MISSING = ["", " ", "-", "--", "?", ".", "\\N", *_list("""
    n/a NA #N/A NULL none nil nan unknown not_available missing undefined tbd k.A. unbekannt
    inconnu desconocido not_specified
""")]  # fmt: skip
GENDERS = _sets("""
    M F; M F; M F U; M F X; Male Female; Male Female; Male Female Other; Male Female Non-binary;
    Man Woman; Men Women; Boy Girl; M W; M W D; männlich weiblich divers; Mann Frau; H F; H M; M V;
    homme femme; masculin féminin; Masculino Femenino; Masculino Feminino; Hombre Mujer; M K;
    maschio femmina; uomo donna; man vrouw; mężczyzna kobieta; man kvinna; mies nainen; muž žena;
    Erkek Kadın; мужской женский; М Ж; 男 女; 男性 女性; 남 여; 남성 여성
""")
FLAGS = _sets("""
    true false; true false; true false; Y N; Y N; Y N; yes no; yes no; t f; on off; ja nein; J N;
    oui non; O N; sí no; si no; S N; sim não; ja nee; tak nie; ja nej; да нет; 是 否; evet hayır;
    wahr falsch; vrai faux; enabled disabled
""")
CATEGORIES = _sets("""
    active inactive pending suspended closed; new open in_progress resolved closed cancelled; low
    medium high critical; XS S M L XL XXL; S M D W; A B C D F; A B C; A+ A- B+ B- O+ O- AB+; Mr.
    Mrs. Ms. Dr. Miss; Herr Frau Dr.; Jr. Sr. II III; N S E W NE SW; kg g lb oz t; EA PCS BOX M L;
    single married divorced widowed; Africa Asia Europe North_America South_America Oceania; AF AS
    EU NA SA OC; North South East West Central; EMEA APAC LATAM AMER; D C; O F P; R A N; GET POST
    PUT DELETE; INFO WARN ERROR DEBUG; cash card cheque transfer PayPal; Q1 Q2 Q3 Q4; Visa
    MasterCard Amex Discover; Chrome Firefox Safari Edge Opera; Windows Linux macOS iOS Android;
    Sales Marketing Finance Human_Resources Engineering Legal Operations Purchasing IT Production;
    White Black Asian Hispanic Other; Catholic Muslim Protestant Hindu Jewish Buddhist; AM PM; draft
    paid shipped delivered refunded; offen bezahlt storniert geliefert; web mobile store phone;
    bronze silver gold platinum; home work billing shipping; Rock Jazz Pop Blues Classical Metal;
    Energy Financials Health_Care Industrials Utilities Information_Technology Real_Estate; Action
    Comedy Drama Horror Documentary Family; G PG PG-13 R; AIR RAIL SHIP TRUCK MAIL; http https
""")
STREET_WORDS = _list("""
    street st avenue ave av road rd drive dr lane ln way court ct boulevard blvd place pl parkway
    highway hwy circle terrace square plaza alley trail suite ste apt box floor straße strasse str
    weg platz gasse allee rue chemin impasse quai calle avenida paseo camino carrera via viale
    piazza corso rua travessa praça straat laan ul ulica aleja gatan vägen vej gate katu utca
    sokak caddesi ул улица пр пер jalan jl marg nagar
""")
COMPANY_WORDS = _list("""
    inc ltd llc llp plc corp corporation co company companies group holdings holding limited gmbh ag
    kg ohg ev sa sas sarl srl spa sl ltda bv nv ab as oy oyj aps pty ооо зао оао bank banco banque
    university college institute school hospital airlines airways air industries international
    systems technologies solutions services partners associates enterprises press publishing books
    records studios motors foods insurance capital trust foundation association society union
    organization agency council sons brothers store shop supply trading labs media research
""")
JOB_WORDS = _list("""
    manager director engineer analyst assistant officer clerk representative specialist developer
    consultant supervisor coordinator administrator accountant technician president executive agent
    associate designer architect operator teacher nurse scientist lead owner buyer programmer
    advisor controller secretary intern professor worker driver rep vp ceo cfo cto head
""")
JOB_FIELDS = _list("""
    Sales Marketing Account Finance Software Product Project Operations HR IT Purchasing Production
    Quality Research Data Customer_Service Accounting Warehouse Shipping Office Regional General
""")
JOB_LEVELS = _list("Senior Junior Chief Assistant Lead Principal Associate Sr. Vice Staff")
FUNCTION_WORDS = _list("""
    the a an and or but of to in on at for with from by as is are was were be been has have had not
    it this that we you they he she i will would can if so very no please der die das und ist nicht
    mit für ein eine wird le la les et est un une des pour pas el los las y es que por con para il
    che per non o os não com uma het een van niet och att är się nie jest и в не на что
""")
TITLES = _list("mr mrs ms miss dr prof jr sr herr frau mme sra dott")
WEB_WORDS = _list("http https www com org net edu gov io")
MAIL_HOSTS = _list("""
    gmail.com yahoo.com hotmail.com outlook.com aol.com icloud.com web.de gmx.de orange.fr libero.it
    mail.ru qq.com 163.com wp.pl example.com example.org
""")
EXTENSIONS = _list("""
    jpg jpeg png gif svg pdf doc docx xls xlsx csv txt xml json html php py js java log zip gz mp3
    mp4 wav tif exe dll sql dat
""")
FOLDERS = _list(
    "home usr var tmp opt data files uploads images docs src media static Users Documents"
)
TAGS = _list("div span p br li ul href td b strong xml xmlns item root")
PRODUCTS = _list("""
    Shirt Jacket Chair Table Lamp Cable Adapter Bolt Washer Bearing Frame Wheel Helmet Bottle Bag
    Keyboard Monitor Printer Drill Hammer Shoes Watch Pump Valve Filter Battery Charger Case Kit Set
""")
PRODUCT_TRAITS = _list("""
    Small Large Classic Pro Deluxe Steel Cotton Wireless Mini Premium Organic Mountain Road Black
    Blue Red White Wooden Heavy-Duty Portable Vintage Ultra Smart
""")
REMARKS = [
    "Please call before delivery.", "Customer asked for a refund", "left a message, no answer",
    "Paid in full on receipt.", "Item arrived damaged and was replaced.", "See attached notes.",
    "Do not ship before Monday", "Works as expected, would buy again!", "Bitte vorher anrufen.",
    "waiting for approval from finance", "The address could not be verified.",
    "Duplicate of an earlier request", "Livraison prévue la semaine prochaine",
    "El cliente no estaba en casa",
]  # fmt: skip
